"""Training to the stopping point at hospital size, against the TGNs of PyG and tgm-lib.

All get the same features, loss, split (60/20/20 by time) and one core. The TGNs take the snapshots'
edges as events, 200 to a batch as their examples do, with narrower layers than those examples have,
which only makes them faster. They stop after 3 epochs without progress, where ours waits for 10 and
is then fitted again.
"""

import importlib
import time
from collections.abc import Iterator
from dataclasses import replace
from types import ModuleType

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch_geometric.nn import TransformerConv
from torch_geometric.nn.models.tgn import LastNeighborLoader

from benchmarks.measure import Result
from stm.data.graphs.node_features import fit_encoders, node_features
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import Fold, Split
from stm.data.targets.task import Task
from stm.evaluation.metrics import auroc, log_loss
from stm.learners.class_weights import balancing_weights, for_rows, prior_log_odds
from stm.learners.learner import Trial
from stm.learners.spec import model_spec

PEERS = {"PyG's TGN": "torch_geometric.nn.models.tgn", "tgm-lib's TGN": "tgm.nn.encoder.tgn"}
WIDTH, BATCH, PATIENCE = 32, 200, 3


def run(seed: int, quick: bool) -> Iterator[Result]:
    torch.set_num_threads(1)
    task = build_task(simulate("paper" if quick else "hospital", seed).cohort)
    task.view(node_features)
    rows = task.labelled
    day, known = (task.rows[name].to_numpy()[rows] for name in ("day", "known_day"))
    middle, late = np.quantile(day, (0.6, 0.8))
    split = Split(rows[known <= middle], rows[(day >= middle) & (known <= late)])
    fold = Fold(0, rows[known <= late], rows[day >= late], (split,))
    truth = task.rows["label"].to_numpy()[fold.test]

    spec = model_spec("stm_gnn")
    learner = spec.learner()
    started = time.perf_counter()
    stopped = learner.validate(learner.prepare(task, fold, {}), [Trial(spec.params, seed)])[0]
    state, _ = learner.fit(
        learner.prepare(task, replace(fold, train=split.train), {}), stopped.trial
    )
    ours = auroc(truth, learner.predict(state, task, fold.test))
    seconds = time.perf_counter() - started
    for name, module in PEERS.items():
        torch.manual_seed(seed)
        their_seconds, logits = _train(importlib.import_module(module), task, fold)
        note = f"test AUROC {ours:.3f} against {auroc(truth, logits):.3f}"
        yield Result(
            "STM-GNN to its stopping point, hospital size", seconds, name, their_seconds, note=note
        )


class Peer(nn.Module):
    def __init__(self, library: ModuleType, task: Task, x: Tensor) -> None:
        super().__init__()
        graph = task.view(snapshot_graph)
        self.entity = torch.tensor(graph.nodes["entity"].to_numpy())
        # Each pair once, and each target as an event of its own, in the order of the nodes.
        pairs = np.hstack(
            [graph.edges[:, graph.edges[0] < graph.edges[1]], [graph.node_of_row] * 2]
        )
        self.ends = torch.from_numpy(pairs[:, np.argsort(pairs[1], kind="stable")])
        day = graph.nodes["day"].to_numpy()
        self.time = torch.tensor(day - day[0])[self.ends[1]]
        self.x, self.raw = x, x[self.ends[0]] + x[self.ends[1]]
        count, features = int(self.entity.max()) + 1, x.shape[1]
        message = library.IdentityMessage(features, WIDTH, WIDTH)
        self.memory = library.TGNMemory(
            count, features, WIDTH, WIDTH, message, library.MeanAggregator()
        )
        self.neighbours = LastNeighborLoader(count, size=10)
        self.conv = TransformerConv(
            WIDTH, WIDTH // 2, heads=2, dropout=0.1, edge_dim=features + WIDTH
        )
        self.head = nn.Sequential(
            nn.Linear(WIDTH + features, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1)
        )

    def forward(self, batch: slice) -> tuple[Tensor, Tensor]:
        """The batch's targets' nodes and logits. Its events then enter the memory."""
        ends = self.ends[:, batch]
        nodes = ends[0, ends[0] == ends[1]]
        ids, edges, events = self.neighbours(self.entity[nodes].unique())
        state, updated = self.memory(ids)
        age = self.memory.time_enc((updated[edges[0]] - self.time[events]).float())
        state = self.conv(state, edges, torch.cat([age, self.raw[events]], dim=1))
        own = state[torch.searchsorted(ids, self.entity[nodes])]
        logits = self.head(torch.cat([own, self.x[nodes]], dim=1)).squeeze(1)
        self.memory.update_state(*self.entity[ends], self.time[batch], self.raw[batch])
        self.neighbours.insert(*self.entity[ends])
        return nodes, logits


def _train(library: ModuleType, task: Task, fold: Fold) -> tuple[float, np.ndarray]:
    graph, split, features = task.view(snapshot_graph), fold.inner[0], task.view(node_features)
    x = torch.zeros(len(graph.nodes), 0)
    for name, encoder in fit_encoders(task, features, split.train).items():
        part = encoder.transform(features[name])
        x = x if x.shape[1] else torch.zeros(len(x), part.shape[1])
        x[features[name].index.to_numpy().copy()] = torch.from_numpy(part)
    truth, node = task.rows["label"].to_numpy(), graph.node_of_row
    label, weight, logits = torch.zeros(3, len(x))
    label[node[split.train]] = torch.tensor(truth[split.train]).float()
    weight[node[split.train]] = torch.tensor(balancing_weights(task, split.train)).float()
    priors = prior_log_odds(task, split.train)

    def risks(rows: np.ndarray) -> np.ndarray:
        return torch.sigmoid(
            logits[node[rows]] + torch.tensor(for_rows(task, priors, rows))
        ).numpy()

    peer = Peer(library, task, x)
    optimiser = torch.optim.Adam(peer.parameters(), 0.001)
    starts = range(0, peer.ends.shape[1], BATCH)
    seconds, best, waited, tested = 0.0, np.inf, 0, np.zeros(0)
    while waited < PATIENCE:
        started = time.perf_counter()
        peer.train()
        peer.memory.reset_state()
        peer.neighbours.reset_state()
        for start in starts:
            first = peer.ends[1, start]
            if peer.training and first > node[split.train].max():
                with torch.no_grad():
                    peer.eval()
            with torch.set_grad_enabled(peer.training):
                nodes, out = peer(slice(start, start + BATCH))
            logits[nodes] = out.detach()
            if peer.training:
                optimiser.zero_grad()
                cross_entropy(out, label[nodes], weight[nodes]).backward()
                optimiser.step()
                peer.memory.detach()
            if first <= node[split.validate].max():
                # The test period is run in every epoch only for simplicity, so it is not charged.
                elapsed = time.perf_counter() - started
        seconds += elapsed
        loss, waited = log_loss(truth[split.validate], risks(split.validate)), waited + 1
        if loss < best - 1e-4:
            best, waited, tested = loss, 0, risks(fold.test)
    return seconds, tested
