"""STM-GNN as one would write it with PyG: a loop over snapshots, with a memory for each entity.

Its graphs are built beforehand, and it has the same equations, loss and optimiser as ours.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import elu
from torch_geometric.nn import GATConv

from stm.arrays import Ints
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.learners.class_weights import balancing_weights
from stm.learners.network import Training, nodes_through
from stm.models.stm_gnn import STMGNN


@dataclass(frozen=True)
class Snapshot:
    """Nodes are ordered by type; `nodes` gives their positions in the whole graph."""

    day: int
    x: list[Tensor]
    entities: list[int]
    edge_index: Tensor
    nodes: Tensor


def snapshots_of(data: Training, device: str = "cpu") -> list[Snapshot]:
    graph = data.task.view(snapshot_graph)
    table, features = graph.nodes[: data.nodes], data.x
    within = table.groupby("node_type").cumcount().to_numpy()
    node_type, entity, day = (table[name].to_numpy() for name in ("node_type", "entity", "day"))
    snapshots = []
    for nodes in table.groupby("snapshot").indices.values():
        order = np.argsort(node_type[nodes], kind="stable")
        edges = graph.edges[:, slice(*np.searchsorted(graph.edges[1], (nodes[0], nodes[-1] + 1)))]
        x = [x[within[nodes[node_type[nodes] == k]]] for k, x in enumerate(features.values())]
        snapshots.append(
            Snapshot(
                int(day[nodes[0]]),
                [torch.from_numpy(part).to(device) for part in x],
                entity[nodes[order]].tolist(),
                torch.from_numpy(np.argsort(order)[edges - nodes[0]]).to(device),
                torch.from_numpy(nodes[order]).to(device),
            )
        )
    return snapshots


class PlainSTMGNN(nn.Module):
    """Starts from the weights of `ours`, so that the two can be shown to agree."""

    def __init__(self, ours: STMGNN) -> None:
        super().__init__()
        width = self.width = ours.entry_channels
        self.embed = nn.ModuleList(_linear(each.weight, each.bias) for each in ours.embeddings)
        self.heads = nn.ModuleList(
            _linear(ours.head.weight[..., [k]], ours.head.bias[:, [k]])
            for k in range(len(self.embed))
        )
        self.query = _linear(ours.attention.query.weight)
        self.value = _linear(ours.attention.value.weight, ours.attention.value.bias)
        self.recency = nn.Parameter(ours.attention.recency[0].detach().clone())
        self.gat = GATConv(width, width)
        message, score = ours.message_passing.message, ours.message_passing.score
        with torch.no_grad():
            self.gat.lin.weight[:], self.gat.bias[:] = message.weight[0].T, message.bias[0]
            attention = torch.linalg.solve(message.weight[0].double(), score.weight[0].double())
            self.gat.att_src[0, 0], self.gat.att_dst[0, 0] = attention.T

    def forward(self, snapshots: Sequence[Snapshot]) -> Tensor:
        blank = self.recency.new_zeros(self.width)
        memory: dict[int, list[Tensor]] = {}
        last: dict[int, Tensor] = {}
        pending, today, logits = [], None, []
        for snapshot in snapshots:
            if snapshot.day != today:
                for entity, entry, z in pending:
                    memory[entity] = [entry, *memory.get(entity, [])][: len(self.recency) - 1]
                    last[entity] = z
                pending, today = [], snapshot.day
            x = torch.cat([layer(part) for layer, part in zip(self.embed, snapshot.x, strict=True)])
            previous = torch.stack([last.get(entity, blank) for entity in snapshot.entities])
            s = elu(self.gat(x + previous, snapshot.edge_index))
            entries = x + s
            own = entries.unbind()
            held = [
                [entry, *memory.get(entity, [])]
                for entity, entry in zip(snapshot.entities, own, strict=True)
            ]
            depth = max(map(len, held))
            past = torch.stack(
                [entry for each in held for entry in each + [blank] * (depth - len(each))]
            )
            past = past.view(len(held), depth, -1)
            vacant = blank.new_tensor(
                [[0.0] * len(each) + [-torch.inf] * (depth - len(each)) for each in held]
            )
            scores = (past @ self.query(entries).unsqueeze(2)).squeeze(2) / self.width**0.5
            weights = (scores + self.recency[:depth] + vacant).softmax(1)
            z = self.value((weights.unsqueeze(1) @ past).squeeze(1)).tanh()
            parts = torch.cat([z, s], dim=1).split([len(part) for part in snapshot.x])
            logits += [head(part) for head, part in zip(self.heads, parts, strict=True)]
            pending += zip(snapshot.entities, own, z.unbind(), strict=True)
        return torch.cat(logits).squeeze(1)


def _linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(*weight.shape[1:], bias=bias is not None)
    with torch.no_grad():
        layer.weight[:] = weight[0].T
        if bias is not None:
            layer.bias[:] = bias[0]
    return layer


class PlainFit:
    """One fit. As in ours, an epoch's one pass also gives the validation rows' logits."""

    def __init__(
        self,
        data: Training,
        snapshots: list[Snapshot],
        ours: STMGNN,
        train: Ints,
        validate: Ints,
        device: str = "cpu",
    ) -> None:
        graph = data.task.view(snapshot_graph)
        count = nodes_through(graph, np.r_[train, validate])
        self.snapshots = [each for each in snapshots if each.nodes[0] < count]
        self.nodes = torch.cat([each.nodes for each in self.snapshots])
        label, weight = np.zeros((2, count), np.float32)
        label[graph.node_of_row[train]] = data.task.rows["label"].to_numpy()[train]
        weight[graph.node_of_row[train]] = balancing_weights(data.task, train) / len(train)
        self.label, self.weight = (
            torch.from_numpy(each).to(device)[self.nodes] for each in (label, weight)
        )
        self.model = PlainSTMGNN(ours).to(device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), 0.01, weight_decay=0.01)

    def epoch(self) -> None:
        self.optimiser.zero_grad()
        cross_entropy(
            self.model(self.snapshots), self.label, self.weight, reduction="sum"
        ).backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimiser.step()
