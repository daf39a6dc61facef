"""STM-GNN as a practised PyG user would write it: a batch for each day, and the memory in a tensor.

Its batches, with their loops and masks, are built beforehand. It has the same equations, loss and
optimiser as ours, and steps about as often. Between steps it updates only the rows of the memory
that those days use.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import elu
from torch_geometric.nn import GATConv
from torch_geometric.utils import add_self_loops

from stm.arrays import Ints
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.learners.class_weights import balancing_weights
from stm.learners.network import Training, nodes_through
from stm.models.batching.waves import WINDOW_LEVELS, WINDOW_NODES
from stm.models.stm_gnn import STMGNN


class Day(NamedTuple):
    """A day's snapshots as one graph, with its nodes in order of type.

    Attributes:
        entity: each node's row of the memory.
        vacant: -inf for the places in it that are not yet filled.
        turns: the nodes to write and their rows, in as many turns as an entity has nodes.
    """

    x: list[Tensor]
    edge_index: Tensor
    entity: Tensor
    vacant: Tensor
    turns: list[tuple[Tensor | slice, Tensor]]


class Span(NamedTuple):
    """The days of one optimiser step, the entities in them, and their nodes in the whole graph."""

    days: list[Day]
    entities: Tensor
    nodes: Ints


def spans_of(data: Training, count: int, length: int = 6, device: str = "cpu") -> list[Span]:
    """For the graph's first `count` nodes."""
    graph = data.task.view(snapshot_graph)
    table = graph.nodes[["day", "entity", "node_type"]][:count].copy()
    features = [each.take(np.arange(len(each))) for each in data.x.values()]
    table["x_row"] = table.groupby("node_type").cumcount()
    table["turn"] = table.groupby(["entity", "day"]).cumcount()
    table["filled"] = table.groupby("entity").cumcount() - table["turn"]

    def tensor(values: np.ndarray | pd.Series) -> Tensor:
        return torch.tensor(np.asarray(values), device=device)

    def day_of(nodes: pd.DataFrame, entities: Ints) -> Day:
        first, last = nodes.index.min(), nodes.index.max()
        edges = graph.edges[:, slice(*np.searchsorted(graph.edges[1], (first, last + 1)))] - first
        entity, turn = tensor(np.searchsorted(entities, nodes["entity"])), nodes["turn"].to_numpy()
        turns = [tensor(np.flatnonzero(turn == k)) for k in range(turn.max() + 1)]
        return Day(
            [tensor(x[nodes["x_row"][nodes["node_type"] == k]]) for k, x in enumerate(features)],
            add_self_loops(tensor(np.argsort(nodes.index)[edges]), num_nodes=len(nodes))[0],
            entity,
            tensor(np.arange(length) <= nodes[["filled"]].to_numpy()).float().log(),
            [(each, entity[each]) for each in turns] if turn.any() else [(slice(None), entity)],
        )

    groups: list[list[pd.DataFrame]] = [[]]
    for _, nodes in table.groupby("day"):
        if len(groups[-1]) >= WINDOW_LEVELS and sum(map(len, groups[-1])) >= WINDOW_NODES:
            groups.append([])
        groups[-1].append(nodes.sort_values("node_type", kind="stable"))
    spans = []
    for days in groups:
        nodes = pd.concat(days)
        entities = np.unique(nodes["entity"])
        built = [day_of(each, entities) for each in days]
        spans.append(Span(built, tensor(entities), nodes.index.to_numpy()))
    return spans


class BatchedSTMGNN(nn.Module):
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
        self.gat = GATConv(width, width, add_self_loops=False)
        message, score = ours.message_passing.message, ours.message_passing.score
        with torch.no_grad():
            self.gat.lin.weight[:], self.gat.bias[:] = message.weight[0].T, message.bias[0]
            attention = torch.linalg.solve(message.weight[0].double(), score.weight[0].double())
            self.gat.att_src[0, 0], self.gat.att_dst[0, 0] = attention.T

    def forward(self, spans: list[Span]) -> Iterator[Tensor]:
        """Each span's logits. A row of the memory is the last `z`, and then the last entries."""
        count = 1 + max(int(span.entities[-1]) for span in spans)
        everyone = self.recency.new_zeros(count, len(self.recency), self.width)
        for span in spans:
            memory, logits = everyone[span.entities], []
            for day in span.days:
                x = torch.cat([layer(part) for layer, part in zip(self.embed, day.x, strict=True)])
                previous, past = memory.index_select(0, day.entity).split(
                    [1, len(self.recency) - 1], 1
                )
                s = elu(self.gat(x + previous.squeeze(1), day.edge_index))
                entry = (x + s).unsqueeze(1)
                held = torch.cat([entry, past], dim=1)
                scores = (held * self.query(entry)).sum(2) / self.width**0.5
                weights = (scores + self.recency + day.vacant).softmax(1)
                z = self.value((weights.unsqueeze(2) * held).sum(1)).tanh()
                parts = torch.cat([z, s], dim=1).split([len(part) for part in day.x])
                logits += [head(part) for head, part in zip(self.heads, parts, strict=True)]
                for turn, (nodes, rows) in enumerate(day.turns):
                    older = memory.index_select(0, rows)[:, 1:-1] if turn else past[nodes, :-1]
                    newest = torch.cat([z[nodes].unsqueeze(1), entry[nodes], older], dim=1)
                    memory = memory.index_copy(0, rows, newest)
            everyone[span.entities] = memory.detach()
            yield torch.cat(logits).squeeze(1)


def _linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(*weight.shape[1:], bias=bias is not None)
    with torch.no_grad():
        layer.weight[:] = weight[0].T
        if bias is not None:
            layer.bias[:] = bias[0]
    return layer


class BatchedFit:
    """One fit. As in ours, an epoch's one pass also gives the validation rows' logits."""

    def __init__(
        self, data: Training, ours: STMGNN, train: Ints, validate: Ints, device: str = "cpu"
    ) -> None:
        graph = data.task.view(snapshot_graph)
        count = nodes_through(graph, np.r_[train, validate])
        self.spans = spans_of(data, count, ours.history + 1, device)
        label, weight = np.zeros((2, count), np.float32)
        label[graph.node_of_row[train]] = data.task.rows["label"].to_numpy()[train]
        weight[graph.node_of_row[train]] = balancing_weights(data.task, train) / len(train)
        self._targets = [
            [torch.from_numpy(each[span.nodes]).to(device) for each in (label, weight)]
            for span in self.spans
            if span.nodes.min() <= graph.node_of_row[train].max()
        ]
        self.model = BatchedSTMGNN(ours).to(device)
        self.optimiser = torch.optim.Adam(
            self.model.parameters(), 0.01, weight_decay=0.01, fused=True
        )

    def epoch(self) -> None:
        passes = self.model(self.spans)
        for targets, logits in zip(self._targets, passes, strict=False):
            self.optimiser.zero_grad()
            cross_entropy(logits, *targets, reduction="sum").backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            self.optimiser.step()
        with torch.no_grad():
            list(passes)
