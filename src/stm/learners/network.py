"""Fitting snapshot networks, in waves and as replicas."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import (
    Encoded,
    NodeFeatures,
    encode_nodes,
    fit_encoders,
    node_features,
)
from stm.data.graphs.snapshot_graph import NODE_TYPES, SnapshotGraph, snapshot_graph
from stm.data.targets.folds import Fold, Split
from stm.data.targets.task import Task
from stm.learners.class_weights import for_rows, prior_log_odds
from stm.learners.learner import Trial
from stm.learners.network_files import load_network, save_network
from stm.learners.neural import TRAINING, Feed, NeuralLearner, Prepared
from stm.memory import release_memory
from stm.models.batching.waves import Window, schedule
from stm.models.layers.compiled import compiled
from stm.models.snapshot_network import SnapshotNetwork
from stm.output import read_json, write_json
from stm.training.own_networks import built, examine
from stm.training.repeatable import repeatable, seeded
from stm.training.trainer import Batches

MAX_WINDOW_LOAD = 100_000
MAX_BUFFER_LOAD = 2_500_000
"""Limits on nodes x replicas, which set the size of a group from the training data alone."""
MOST_IN_FULL = 250_000
"""Past this many nodes, training holds their features in half precision."""


@dataclass(frozen=True, eq=False)
class Training(Prepared):
    """A fold's nodes, up to its last training day."""

    features: NodeFeatures
    nodes: int

    @property
    def in_channels(self) -> dict[str, int]:
        return {name: len(encoder.names) for name, encoder in self.encoders.items()}

    @property
    def x(self) -> dict[str, Encoded]:
        return encode_nodes(self.features, self.encoders, self.nodes)


class Trained(NamedTuple):
    network: Any
    architecture: dict[str, Any]
    encoders: dict[str, Encoder]
    offsets: dict[str, float]


class NetworkLearner(NeuralLearner[Trained]):
    """For any `SnapshotNetwork`. Inner splits share their outer fold's scaling and tensors."""

    def __init__(self, network: type[nn.Module], device: str = "cpu") -> None:
        super().__init__(device)
        self.network = network
        self.uses_graph = getattr(network, "uses_graph", True)

    def view(self, task: Task, params: Mapping[str, Any]) -> NodeFeatures:
        return task.view(node_features, self.features)

    def share(self, task: Task, params: Mapping[str, Any]) -> None:
        super().share(task, params)
        compiled()  # Here, and not in each worker.

    def graph_kind(self, task: Task, params: Mapping[str, Any]) -> str:
        graph, by_stay = task.settings.graph, task.settings.target.unit == "stay"
        has_rooms = any((part.record.stays["room"] >= 0).any() for part in task.parts)
        if not (self.uses_graph and by_stay) or has_rooms:
            return "snapshots"
        # With no rooms, patients meet only through the memory of their ward's node.
        return "snapshots" if graph.nodes == "present" and self._has_memory(params) else "stays"

    def try_out(self, params: Mapping[str, Any]) -> None:
        """Refuse now what would be refused after hours of other work."""
        with seeded(0):
            built(self.network, _architecture(dict.fromkeys(NODE_TYPES[:2], 3), params))

    def _has_memory(self, params: Mapping[str, Any]) -> bool:
        with torch.device("meta"):
            return bool(self.network(**_architecture({"clinical": 1}, params)).history)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Training:
        features = self.view(task, params)
        shared = not getattr(self.network, "uses_node_types", False)
        encoders = fit_encoders(task, features, fold.train, shared)
        nodes = nodes_through(task.view(snapshot_graph), fold.train)
        return Training(task, fold, encoders, {}, features, nodes)

    def build(self, data: Training, trial: Trial) -> Any:
        return built(self.network, _architecture(data.in_channels, trial.params))

    def groups(self, data: Training, trials: Sequence[Trial]) -> Iterator[list[int]]:
        """Trials that differ only in their optimiser's settings, as many as memory allows."""
        shapes = defaultdict(list)
        for k, trial in enumerate(trials):
            fixed = {**trial.params, "learning_rate": None, "weight_decay": None}
            shapes[repr(sorted(fixed.items()))].append(k)
        for members in shapes.values():
            network, replicas = self.initial(data, trials[members[0]]), 1
            if network.stackable:
                windows = self._windows(data, network.history)
                largest = max(len(window.nodes) for window in windows)
                replicas = min(MAX_WINDOW_LOAD // largest, MAX_BUFFER_LOAD // windows[0].capacity)
            groups = -(-len(members) // max(replicas // len(data.fold.inner), 1))
            yield from (group.tolist() for group in np.array_split(members, groups))

    def feeds(self, data: Any, trial: Trial, network: Any, splits: Sequence[Split]) -> list[Feed]:
        windows = self._windows(data, network.history)
        row = data.task.view(snapshot_graph).nodes["row"].to_numpy()
        targets = [row[window.nodes] for window in windows]
        batches = Batches(targets, lambda network: enumerate(network.unroll(windows)))
        if network.stackable:
            return [(splits, batches, batches if network.dropout_rate else None)]
        return [([split], batches, batches) for split in splits]

    def state_of(self, data: Training, trial: Trial, network: Any) -> Trained:
        # Again, since weights that started at zero may have hidden what the network does.
        examine(network, data.in_channels)
        architecture = _architecture(data.in_channels, trial.params)
        offsets = prior_log_odds(data.task, data.fold.train)
        return Trained(network, architecture, data.encoders, offsets)

    def count_snapshots(self, task: Task, rows: Ints) -> int:
        graph = task.view(snapshot_graph)
        return len(np.unique(graph.nodes["snapshot"].to_numpy()[graph.node_of_row[rows]]))

    def predict(self, state: Trained, task: Task, rows: Ints) -> Floats:
        graph = task.view(snapshot_graph)
        x = encode_nodes(self.view(task, {}), state.encoders, nodes_through(graph, rows))
        logits, _ = replay(state.network, graph, x, rows, self.device)
        return logits + for_rows(task, state.offsets, rows)

    def save(self, state: Trained, folder: Path) -> None:
        save_network(state.network, folder / "weights.safetensors")
        encoders = [[name, encoder.to_json()] for name, encoder in state.encoders.items()]
        content = {"architecture": state.architecture, "offsets": state.offsets}
        write_json(content | {"encoders": encoders}, folder / "network.json")

    def load(self, folder: Path) -> Trained:
        content = read_json(folder / "network.json")
        network = load_network(
            self.network, content["architecture"], folder / "weights.safetensors"
        )
        encoders = {name: Encoder.from_json(encoder) for name, encoder in content["encoders"]}
        return Trained(network, content["architecture"], encoders, content["offsets"])

    def _windows(self, data: Training, history: int) -> list[Window]:
        if history not in data.cache:
            graph = data.task.view(snapshot_graph)
            data.cache[history] = [
                window.held_as(torch.float16, torch.int32) if data.nodes > MOST_IN_FULL else window
                for window in windows_of(graph, data.x, history, self.device)
            ]
            release_memory()
        return data.cache[history]


def _architecture(in_channels: dict[str, int], params: Mapping[str, Any]) -> dict[str, Any]:
    return {"in_channels": in_channels} | {k: v for k, v in params.items() if k not in TRAINING}


def replay(
    network: SnapshotNetwork,
    graph: SnapshotGraph,
    x: Mapping[str, Encoded],
    rows: Ints,
    device: str,
) -> tuple[Floats, NDArray[np.float32]]:
    """Run through the history; return the logits of `rows`, and what they were read out from."""
    # Later snapshots share waves with earlier ones. In double precision, the rounding that this
    # changes, or that more threads do, stays far below the digits that we report.
    network = copy.deepcopy(network).to(device, torch.float32).eval()
    asked = np.full(sum(map(len, x.values())), -1)
    asked[graph.node_of_row[rows]] = np.arange(len(rows))
    logits, outs = np.empty(len(rows)), np.empty((len(rows), 0), np.float32)
    with repeatable(device, one_thread=False), torch.no_grad():
        # The buffer stays in single precision, as saved models' risks rest on that.
        buffer = network.memory_buffer()
        network.double()
        for window in windows_of(graph, x, network.history, device, torch.float64):
            here = np.flatnonzero(asked[window.nodes] >= 0)
            out, at = network.represent(window, buffer)[here], asked[window.nodes[here]]
            logits[at] = network.read_out(out, window.node_type[here])[:, 0].cpu().numpy()
            outs = outs if outs.shape[1] else np.empty((len(rows), out.shape[2]), np.float32)
            outs[at] = out[:, 0].cpu().numpy()
    return logits, outs


def nodes_through(graph: SnapshotGraph, rows: Ints) -> int:
    """How many nodes there are up to the end of the last snapshot that holds one of `rows`."""
    snapshot = graph.nodes["snapshot"].to_numpy()
    last = snapshot[graph.node_of_row[rows]].max(initial=-1)
    return int(np.searchsorted(snapshot, last, side="right"))


def windows_of(
    graph: SnapshotGraph,
    x: Mapping[str, Encoded],
    history: int,
    device: str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> Iterator[Window]:
    """Schedule the graph's first nodes: as many as `x` has features for."""
    count = sum(map(len, x.values()))
    node_type, entity, day, snapshot = (
        graph.nodes[name].to_numpy()[:count] for name in ("node_type", "entity", "day", "snapshot")
    )
    if graph.linked:
        day = snapshot = np.zeros(count, np.int64)
    edges = graph.edges[:, : np.searchsorted(graph.edges[1], count)]
    return schedule(x, node_type, entity, day, snapshot, edges, history, device, dtype)
