"""Fitting snapshot networks, in waves and as replicas."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import nn

from stm.arrays import Floats, Ints, pick
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import NodeFeatures, encode_nodes, fit_encoders, node_features
from stm.data.graphs.snapshot_graph import SnapshotGraph, snapshot_graph
from stm.data.targets.folds import Fold, Split
from stm.data.targets.task import Task
from stm.learners.class_weights import balancing_weights, for_rows, prior_log_odds
from stm.learners.course import Course, Lesson
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.network_files import load_network
from stm.learners.repeatable import repeatable, seeded
from stm.learners.replicas import Replicas
from stm.memory import release_memory
from stm.models.network import SnapshotNetwork
from stm.models.waves import Window, schedule
from stm.output import read_json, write_json

TRAINING = {"learning_rate": 0.01, "weight_decay": 0.001, "epochs": 100, "patience": 10}
"""The parameters that steer training, with their defaults. The others go to the network."""

MAX_WINDOW_LOAD = 200_000
MAX_TAPE_LOAD = 2_500_000
"""Limits on nodes x replicas, which set the size of a group from the training data alone."""


@dataclass(frozen=True, eq=False)
class Training:
    """A fold's nodes, up to its last training day."""

    task: Task
    fold: Fold
    encoders: dict[str, Encoder]
    features: NodeFeatures
    nodes: int
    windows: dict[int, list[Window]] = field(default_factory=dict)

    @property
    def in_channels(self) -> dict[str, int]:
        return {name: len(encoder.names) for name, encoder in self.encoders.items()}

    @property
    def x(self) -> dict[str, NDArray[np.float32]]:
        """Not kept, since the windows hold a copy."""
        return encode_nodes(self.features, self.encoders, self.nodes)


@dataclass(frozen=True, eq=False)
class Trained:
    network: Any
    architecture: dict[str, Any]
    encoders: dict[str, Encoder]
    offsets: dict[str, float]


class NetworkLearner(Learner[Training, Trained]):
    """For any `SnapshotNetwork`. Inner splits share their outer fold's scaling and tensors."""

    def __init__(self, network: type[nn.Module], device: str = "cpu") -> None:
        super().__init__(device)
        self.network = network
        self.uses_graph = getattr(network, "uses_graph", True)

    def view(self, task: Task, params: Mapping[str, Any]) -> NodeFeatures:
        return task.view(node_features)

    def graph_kind(self, task: Task, params: Mapping[str, Any]) -> str:
        settings = task.settings
        if (
            not self.uses_graph
            or settings.target.unit != "stay"
            or (task.record.stays["room"] >= 0).any()
        ):
            return "snapshots"
        # With no rooms, patients meet only through the memory of their ward's node.
        through_ward = settings.graph.nodes == "present" and self._has_memory(params)
        return "snapshots" if through_ward else "stays"

    def _has_memory(self, params: Mapping[str, Any]) -> bool:
        own = {name: value for name, value in params.items() if name not in TRAINING}
        with torch.device("meta"):
            return bool(self.network(in_channels={"clinical": 1}, **own).history)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Training:
        features = self.view(task, params)
        shared = not getattr(self.network, "uses_node_types", False)
        encoders = fit_encoders(task, features, fold.train, shared)
        nodes = nodes_through(task.view(snapshot_graph), fold.train)
        return Training(task, fold, encoders, features, nodes)

    def validate(self, data: Training, trials: Sequence[Trial]) -> list[Validation]:
        splits, outcomes = data.fold.inner, {}
        snapshots = sum(count_snapshots(data.task, split.train) for split in splits)
        with repeatable(self.device):
            for group in self._groups(data, trials):
                members = [trials[k] for k in group]
                course, replicas = self.assemble(data, members, splits)
                steering = TRAINING | dict(members[0].params)
                ended = course.run(replicas, int(steering["epochs"]), int(steering["patience"]))
                for k, logits, best, ran in zip(group, *ended, strict=True):
                    refit = trials[k].but(epochs=int(best))
                    outcomes[k] = Validation(logits, refit, snapshots * int(ran))
        return [outcomes[k] for k in range(len(trials))]

    def fit(self, data: Training, trial: Trial) -> tuple[Trained, int]:
        train, epochs = data.fold.train, int(trial.params.get("epochs", TRAINING["epochs"]))
        with repeatable(self.device):
            course, replicas = self.assemble(data, [trial], [Split(train, train[:0])])
            for _ in islice(course.epochs(replicas), epochs):
                pass
        return self._trained(data, trial, replicas.network), epochs * count_snapshots(
            data.task, train
        )

    def assemble(
        self, data: Training, trials: Sequence[Trial], splits: Sequence[Split]
    ) -> tuple[Course, Replicas]:
        """A replica for each trial and split, and the course that trains them."""
        networks = [self._initial(data, trial) for trial in trials]
        steering = [TRAINING | dict(trial.params) for trial in trials for _ in splits]
        replicas = Replicas(
            [network for network in networks for _ in splits],
            [each["learning_rate"] for each in steering],
            [each["weight_decay"] for each in steering],
            self.device,
        )
        graph = data.task.view(snapshot_graph)
        rows = graph.nodes["row"].to_numpy()[: data.nodes]
        label = pick(data.task.rows["label"], rows)
        lessons = [
            Lesson(
                graph.node_of_row[split.train],
                balancing_weights(data.task, split.train),
                graph.node_of_row[split.validate],
                for_rows(data.task, prior_log_odds(data.task, split.train), split.validate),
            )
            for split in splits
        ]
        return Course(self._windows(data, networks[0].history), label, lessons), replicas

    def predict(self, state: Trained, task: Task, rows: Ints) -> Floats:
        graph = task.view(snapshot_graph)
        x = encode_nodes(self.view(task, {}), state.encoders, nodes_through(graph, rows))
        logits, _ = replay(state.network, graph, x, rows, self.device)
        return logits + for_rows(task, state.offsets, rows)

    def save(self, state: Trained, folder: Path) -> None:
        weights = state.network.state_dict()
        save_file(
            {name: w.clone().contiguous() for name, w in weights.items()},
            folder / "weights.safetensors",
        )
        encoders = [[name, encoder.to_json()] for name, encoder in state.encoders.items()]
        content = {
            "architecture": state.architecture,
            "encoders": encoders,
            "offsets": state.offsets,
        }
        write_json(content, folder / "network.json")

    def load(self, folder: Path) -> Trained:
        content = read_json(folder / "network.json")
        network = load_network(
            self.network, content["architecture"], folder / "weights.safetensors"
        )
        encoders = {name: Encoder.from_json(encoder) for name, encoder in content["encoders"]}
        return Trained(network, content["architecture"], encoders, content["offsets"])

    def _architecture(self, data: Training, trial: Trial) -> dict[str, Any]:
        own = {name: value for name, value in trial.params.items() if name not in TRAINING}
        return {"in_channels": data.in_channels, **own}

    def _initial(self, data: Training, trial: Trial) -> Any:
        with seeded(trial.seed):
            return self.network(**self._architecture(data, trial))

    def _trained(self, data: Training, trial: Trial, network: nn.Module) -> Trained:
        offsets = prior_log_odds(data.task, data.fold.train)
        return Trained(network.cpu(), self._architecture(data, trial), data.encoders, offsets)

    def _windows(self, data: Training, history: int) -> list[Window]:
        if history not in data.windows:
            graph = data.task.view(snapshot_graph)
            data.windows[history] = list(windows_of(graph, data.x, history, self.device))
            release_memory()
        return data.windows[history]

    def _groups(self, data: Training, trials: Sequence[Trial]) -> Iterator[list[int]]:
        """Trials that differ only in their optimiser's settings, as many as memory allows."""
        shapes = defaultdict(list)
        for k, trial in enumerate(trials):
            fixed = {**trial.params, "learning_rate": None, "weight_decay": None}
            shapes[repr(sorted(fixed.items()))].append(k)
        for members in shapes.values():
            history = self._initial(data, trials[members[0]]).history
            sizes = [len(window.nodes) for window in self._windows(data, history)]
            replicas = min(MAX_WINDOW_LOAD // max(sizes), MAX_TAPE_LOAD // sum(sizes))
            groups = -(-len(members) // max(replicas // len(data.fold.inner), 1))
            yield from (group.tolist() for group in np.array_split(members, groups))


def replay(
    network: SnapshotNetwork,
    graph: SnapshotGraph,
    x: Mapping[str, NDArray[np.float32]],
    rows: Ints,
    device: str,
) -> tuple[Floats, Floats]:
    """Run through the history; return the logits of `rows`, and what they were read out from."""
    # Later snapshots share waves with earlier ones. In double precision, the rounding that this
    # changes, or that more threads do, stays far below the digits that we report.
    network = copy.deepcopy(network).to(device, torch.float32)
    asked = np.full(sum(map(len, x.values())), -1)
    asked[graph.node_of_row[rows]] = np.arange(len(rows))
    logits, outs = np.empty(len(rows)), np.empty((len(rows), network.head.weight.shape[1]))
    with repeatable(device, one_thread=False), torch.no_grad():
        # The tape stays in single precision, as it is most of the memory used.
        tape = network.tape(len(asked))
        network.double()
        for window in windows_of(graph, x, network.history, device, torch.float64):
            here = np.flatnonzero(asked[window.nodes] >= 0)
            out, at = network.represent(window, tape)[here], asked[window.nodes[here]]
            logits[at] = network.read_out(out, window.node_type[here])[:, 0].cpu().numpy()
            outs[at] = out[:, 0].cpu().numpy()
    return logits, outs


def nodes_through(graph: SnapshotGraph, rows: Ints) -> int:
    """How many nodes there are up to the end of the last snapshot that holds one of `rows`."""
    snapshot = graph.nodes["snapshot"].to_numpy()
    last = snapshot[graph.node_of_row[rows]].max(initial=-1)
    return int(np.searchsorted(snapshot, last, side="right"))


def count_snapshots(task: Task, rows: Ints) -> int:
    graph = task.view(snapshot_graph)
    return len(np.unique(graph.nodes["snapshot"].to_numpy()[graph.node_of_row[rows]]))


def windows_of(
    graph: SnapshotGraph,
    x: Mapping[str, NDArray[np.float32]],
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
