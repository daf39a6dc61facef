"""Fitting a user's own `torch.nn.Module`, one PyG snapshot at a time."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.arrays import Floats, Ints, pick
from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.graphs.snapshots import Snapshots
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.evaluation.metrics import log_loss
from stm.learners.class_weights import balancing_weights, for_rows, prior_log_odds
from stm.learners.course import MIN_IMPROVEMENT
from stm.learners.learner import Trial, Validation
from stm.learners.network import (
    TRAINING,
    NetworkLearner,
    Trained,
    Training,
    count_snapshots,
    nodes_through,
)
from stm.learners.repeatable import repeatable, seeded
from stm.learners.replicas import MAX_GRADIENT_NORM

SNAPSHOTS_PER_STEP = 256


class ModuleLearner(NetworkLearner):
    """The module is built as `cls(in_channels={node type: features}, **params)`, and maps a
    `HeteroData` to logits by node type. `reset_memory` and `detach_memory` are called if it has
    them. Its snapshots carry no labels.
    """

    def _has_memory(self, params: Mapping[str, Any]) -> bool:
        return hasattr(self.network, "reset_memory")

    def validate(self, data: Training, trials: Sequence[Trial]) -> list[Validation]:
        task, splits = data.task, data.fold.inner
        snapshots = self._snapshots(task, data.encoders, data.fold.train)
        labels = task.rows["label"].to_numpy()[data.fold.validated]
        size = sum(count_snapshots(task, split.train) for split in splits)
        outcomes = []
        for trial in trials:
            steering = TRAINING | dict(trial.params)
            best, best_loss, best_epoch, epoch = np.zeros(len(labels)), np.inf, 1, 0
            with repeatable(self.device), seeded(trial.seed):
                fits = [self._epochs(data, trial, snapshots, split.train) for split in splits]
                while epoch < steering["epochs"] and epoch - best_epoch < steering["patience"]:
                    epoch += 1
                    states = [
                        Trained(next(fit), {}, {}, prior_log_odds(task, split.train))
                        for fit, split in zip(fits, splits, strict=True)
                    ]
                    logits = np.concatenate(
                        [
                            _logits(state, snapshots, task, split.validate)
                            for state, split in zip(states, splits, strict=True)
                        ]
                    )
                    loss = log_loss(labels, torch.from_numpy(logits).sigmoid().numpy())
                    if loss < best_loss - MIN_IMPROVEMENT:
                        best, best_loss, best_epoch = logits, loss, epoch
            refit = replace(trial, params={**trial.params, "epochs": best_epoch})
            outcomes.append(Validation(best, refit, size * epoch))
        return outcomes

    def fit(self, data: Training, trial: Trial) -> tuple[Trained, int]:
        train, epochs = data.fold.train, int(trial.params.get("epochs", TRAINING["epochs"]))
        with repeatable(self.device), seeded(trial.seed):
            fit = self._epochs(data, trial, self._snapshots(data.task, data.encoders, train), train)
            for _ in range(epochs):
                module = next(fit)
        _call(module, "reset_memory")
        return self._trained(data, trial, module), epochs * count_snapshots(data.task, train)

    def predict(self, state: Trained, task: Task, rows: Ints) -> Floats:
        state = replace(state, network=copy.deepcopy(state.network).to(self.device))
        with repeatable(self.device):
            return _logits(state, self._snapshots(task, state.encoders, rows), task, rows)

    def _snapshots(self, task: Task, encoders: dict[str, Encoder], rows: Ints) -> list[Any]:
        snapshots = list(Snapshots(task, encoders, nodes_through(task.view(snapshot_graph), rows)))
        for store in (store for snapshot in snapshots for store in snapshot.node_stores):
            del store.y, store.known_day
        return [snapshot.to(self.device) for snapshot in snapshots]

    def _epochs(
        self, data: Training, trial: Trial, snapshots: list[Any], train: Ints
    ) -> Iterator[Any]:
        """The module, after each further epoch."""
        task, steering = data.task, TRAINING | dict(trial.params)
        module = self._initial(data, trial).to(self.device)
        optimiser = torch.optim.Adam(
            module.parameters(), steering["learning_rate"], weight_decay=steering["weight_decay"]
        )
        graph = task.view(snapshot_graph)
        last = graph.nodes["snapshot"].to_numpy()[graph.node_of_row[train]].max() * (
            not graph.linked
        )
        steps = range(0, last + 1, SNAPSHOTS_PER_STEP)
        weight, label = torch.zeros(2, len(task.rows) + 1)
        weight[train] = torch.tensor(
            balancing_weights(task, train) * len(steps) / len(train)
        ).float()
        label[train] = torch.tensor(task.rows["label"].to_numpy()[train]).float()
        weight, label = weight.to(self.device), label.to(self.device)
        while True:
            module.train()
            _call(module, "reset_memory")
            for start in steps:
                logits, rows = _outputs(
                    module, snapshots[start : min(start + SNAPSHOTS_PER_STEP, last + 1)]
                )
                optimiser.zero_grad()
                cross_entropy(logits, label[rows], weight[rows], reduction="sum").backward()
                torch.nn.utils.clip_grad_norm_(module.parameters(), MAX_GRADIENT_NORM)
                optimiser.step()
                _call(module, "detach_memory")
            yield module


def _call(module: Any, method: str) -> None:
    if hasattr(module, method):
        getattr(module, method)()


def _outputs(module: Any, snapshots: list[Any]) -> tuple[Tensor, Tensor]:
    """Each node's logit, and its target's row or -1."""
    logits, rows = [], []
    for snapshot in snapshots:
        out = module(snapshot)
        for name, store in snapshot.node_items():
            own = out.get(name) if isinstance(out, Mapping) else None
            if own is not None and own.numel() == len(store.row):
                logits.append(own.flatten())
                rows.append(store.row)
            elif (store.row >= 0).any():
                raise InputError(
                    f"{type(module).__name__} must return a dict with one logit for each node of "
                    f"each type, but gave {'none' if own is None else own.numel()} for "
                    f"{len(store.row)} '{name}' nodes."
                )
    return torch.cat(logits), torch.cat(rows)


def _logits(state: Trained, snapshots: list[Any], task: Task, rows: Ints) -> Floats:
    state.network.eval()
    _call(state.network, "reset_memory")
    with torch.no_grad():
        logits, seen = (values.cpu().numpy() for values in _outputs(state.network, snapshots))
    node_of_row = np.full(len(task.rows) + 1, -1)
    node_of_row[seen] = np.arange(len(seen))
    return pick(logits, node_of_row[rows]) + for_rows(task, state.offsets, rows)
