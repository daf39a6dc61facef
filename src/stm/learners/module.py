"""Fitting a user's own `torch.nn.Module`, one PyG snapshot at a time."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.graphs.snapshots import Snapshots
from stm.data.targets.folds import Split
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.class_weights import for_rows
from stm.learners.learner import Trial
from stm.learners.network import NetworkLearner, Trained, nodes_through
from stm.learners.neural import Feed
from stm.models.batching.waves import WINDOW_NODES
from stm.training.own_networks import call_if_present
from stm.training.trainer import Batches

Asked = tuple[Any, dict[str, Ints]]
"""A snapshot, and the rows of its node types that hold a target."""


class ModuleLearner(NetworkLearner):
    """The module is built as `cls(in_channels={node type: features}, **params)`, and maps a
    `HeteroData` to logits by node type. `reset_memory` and `detach_memory` are called if it has
    them. Its snapshots carry no labels.
    """

    def _has_memory(self, params: Mapping[str, Any]) -> bool:
        return hasattr(self.network, "reset_memory")

    def feeds(self, data: Any, trial: Trial, network: Any, splits: Sequence[Split]) -> list[Feed]:
        if "snapshots" not in data.cache:
            data.cache["snapshots"] = self._snapshots(data.task, data.encoders, data.nodes)
        asked = data.cache["snapshots"]
        return [([s], _batches(asked, s.train), _batches(asked, s.validate)) for s in splits]

    def predict(self, state: Trained, task: Task, rows: Ints) -> Floats:
        nodes = nodes_through(task.view(snapshot_graph), rows)
        batches = _batches(self._snapshots(task, state.encoders, nodes), rows)
        return self.logits(state.network, batches, task)[rows] + for_rows(task, state.offsets, rows)

    def _snapshots(self, task: Task, encoders: dict[str, Encoder], nodes: int) -> list[Asked]:
        asked = []
        for snapshot in Snapshots(task, self.view(task, {}), encoders, nodes) if nodes else ():
            for store in snapshot.node_stores:
                del store.y, store.known_day
            rows = {name: row.numpy() for name, row in snapshot.row_dict.items() if row.ge(0).any()}
            asked.append((snapshot.to(self.device), rows))
        return asked


def _batches(asked: list[Asked], rows: Ints) -> Batches:
    """The snapshots up to the last that holds one of `rows`, in batches of a window's size."""
    wanted = set(rows.tolist())
    holding = [k for k, (_, own) in enumerate(asked) if any(wanted & {*r} for r in own.values())]
    asked = asked[: max(holding, default=-1) + 1]
    count = min(max(sum(each.num_nodes for each, _ in asked) // WINDOW_NODES, 1), len(asked))
    parts = [asked[len(asked) * k // count : len(asked) * (k + 1) // count] for k in range(count)]

    def forward(module: Any) -> Iterator[tuple[int, Tensor]]:
        call_if_present(module, "reset_memory")
        for k, part in enumerate(parts):
            yield k, torch.cat([x for each in part for x in _logits(module, *each)]).unsqueeze(1)
            call_if_present(module, "detach_memory")

    targets = [np.concatenate([r for _, own in part for r in own.values()]) for part in parts]
    return Batches(targets, forward)


def _logits(module: Any, snapshot: Any, rows: dict[str, Ints]) -> Iterator[Tensor]:
    # A copy, so that a module can put its own `x` in place for the `forward` that it extends.
    out = module(copy.copy(snapshot))
    for name, own in rows.items():
        logits = out.get(name) if isinstance(out, Mapping) else None
        if logits is None or logits.numel() != len(own):
            raise InputError(
                f"{type(module).__name__} must return a dict with one logit for each node of "
                f"each type, but gave {'none' if logits is None else logits.numel()} for "
                f"{len(own)} '{name}' nodes."
            )
        yield logits.flatten()
