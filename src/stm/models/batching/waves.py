"""Scheduling snapshots in waves, so that those with no history in common run as one batch.

A snapshot's level is one above that of any earlier day's snapshot that shares an entity with it.
Snapshots of one day never read each other's memory, so there are never more levels than days.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stm.arrays import Ints

WINDOW_NODES = 1024
WINDOW_LEVELS = 8
MAX_WINDOW_NODES = 32768
"""Gradients flow through a window, which closes once it has both `WINDOW_NODES` nodes and
`WINDOW_LEVELS` levels, or else at `MAX_WINDOW_NODES`. That bounds memory on any history."""


class Wave(NamedTuple):
    """Snapshots that are run together, as one graph.

    Attributes:
        edge_index: `[2, edges]`, as in PyG, with a loop on each node.
        vacant: `[k + 1, nodes, 1]`; -inf for each place in a node's memory that is not filled.
        elapsed: `[nodes, 1, 1]` days since each entity's previous entry, or 0.
    """

    edge_index: Tensor
    vacant: Tensor
    elapsed: Tensor


class Slots(NamedTuple):
    """Where a wave's memory is in the buffer. Slot 0 stays empty; a node's is 1 + its position.

    `past` lists the slots of each node's earlier entries as `[k, nodes]`, flattened, and
    `past_in_window` the same from the window's start, with 0 for those before it.
    """

    start: int
    stop: int
    past: Tensor
    past_in_window: Tensor


class Window(NamedTuple):
    """Consecutive waves.

    Attributes:
        x: the features of each node type; `order` puts their concatenation in wave order.
        nodes: each node's position in the arrays that were scheduled.
    """

    x: dict[str, Tensor]
    order: Tensor
    node_type: Tensor
    nodes: Ints
    waves: list[Wave]
    slots: list[Slots]


def schedule(
    x: Mapping[str, Any],
    node_type: Ints,
    entity: Ints,
    day: Ints,
    snapshot: Ints,
    edges: Ints,
    history: int,
    device: str = "cpu",
    dtype: torch.dtype = torch.float32,
    window_nodes: int = WINDOW_NODES,
    window_levels: int = WINDOW_LEVELS,
) -> Iterator[Window]:
    """Cut a history into windows of waves.

    `node_type`, `entity`, `day` and `snapshot` have a value for each node, in the order of the
    snapshots, which are in the order of their days.

    Args:
        x: for each node type, in the order of their codes, the features of its nodes: a matrix,
            or anything with its `take`.
        edges: `[2, E]`, each within one snapshot, without loops.
        history: how many earlier entries of its entity a node reads.
    """
    count = len(entity)
    if not count:
        return
    level = _levels(entity, day, snapshot) if history else np.zeros(count, np.int64)
    nodes = np.argsort(level, kind="stable")
    position = np.empty(count + 1, np.int64)
    position[nodes], position[-1] = np.arange(count), -1
    earlier = _earlier_nodes(entity, day, max(history, 1))
    elapsed = np.where(earlier[0] >= 0, day - day[earlier[0]], 0)[nodes]
    past = position[earlier[:history, nodes]] + 1
    del earlier
    edges = np.hstack([position[edges], np.tile(np.arange(count), (2, 1))])
    edges = edges[:, np.argsort(edges[1], kind="stable")]
    x_row = np.empty(count, np.int64)
    for code in range(len(x)):
        x_row[node_type == code] = np.arange(np.count_nonzero(node_type == code))

    def tensor(values: NDArray[Any], real: bool = False) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(device, dtype if real else None)

    for cuts in _cuts(level[nodes], snapshot[nodes], window_nodes, window_levels if history else 0):
        waves, slots = [], []
        for start, stop in pairwise(cuts):
            links = edges[:, slice(*np.searchsorted(edges[1], (start, stop)))] - start
            read = past[:, start:stop]
            read = read[: max(read.any(axis=1).sum(), 1)]
            vacant = np.where(np.vstack([np.ones(stop - start), read]), 0, -np.inf)[..., None]
            waited = elapsed[start:stop, None, None]
            waves.append(Wave(tensor(links), tensor(vacant, True), tensor(waited, True)))
            nearby = np.maximum(read - cuts[0], 0)
            slots.append(Slots(start + 1, stop + 1, tensor(read.ravel()), tensor(nearby.ravel())))
        members = nodes[cuts[0] : cuts[-1]]
        types = node_type[members]
        features = {
            name: tensor(values.take(x_row[members[types == code]], axis=0), True)
            for code, (name, values) in enumerate(x.items())
        }
        order = np.argsort(np.argsort(types, kind="stable"))
        yield Window(features, tensor(order), tensor(types), members, waves, slots)


def _levels(entity: Ints, day: Ints, snapshot: Ints) -> Ints:
    reached = np.zeros(entity.max() + 1, np.int64)
    level = np.zeros(snapshot.max() + 1, np.int64)
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(day)) + 1), len(day)]):
        who, where = entity[start:stop], snapshot[start:stop]
        np.maximum.at(level, where, reached[who])
        np.maximum.at(reached, who, level[where] + 1)
    return level[snapshot]


def _earlier_nodes(entity: Ints, day: Ints, history: int) -> Ints:
    """`[history, nodes]`: each entity's latest nodes on earlier days, newest first, or -1."""
    order = np.argsort(entity, kind="stable")
    index = np.arange(len(order))
    new_entity = np.r_[True, np.diff(entity[order]) != 0]
    new_day = new_entity | np.r_[True, np.diff(day[order]) != 0]
    back = np.maximum.accumulate(index * new_day) - np.arange(1, history + 1)[:, None]
    earlier = np.empty_like(back)
    own = back >= np.maximum.accumulate(index * new_entity)
    earlier[:, order] = np.where(own, order[np.maximum(back, 0)], -1)
    return earlier


def _cuts(level: Ints, snapshot: Ints, least_nodes: int, least_levels: int) -> list[list[int]]:
    """For each window, the positions at which its waves start, and then where it ends."""
    count = len(level)
    snapshot_starts = np.r_[np.flatnonzero(np.diff(snapshot)) + 1, count]
    level_starts = np.r_[np.flatnonzero(np.diff(level)) + 1, count]

    def first(starts: Ints, position: int) -> int:
        return int(starts[np.searchsorted(starts, min(position, count))])

    windows, start = [], 0
    while start < count:
        if least_levels:
            deep_enough = int(np.searchsorted(level, level[start] + least_levels))
            stop = first(level_starts, max(start + least_nodes, deep_enough))
        else:
            stop = first(snapshot_starts, start + least_nodes)
        # A short last window would take a full step on a few rows.
        if count - stop < (stop - start) // 2:
            stop = count
        stop = min(stop, first(snapshot_starts, start + max(MAX_WINDOW_NODES, least_nodes)))
        inside = level_starts[
            np.searchsorted(level_starts, start, "right") : np.searchsorted(level_starts, stop)
        ]
        windows.append([start, *inside.tolist(), stop])
        start = stop
    return windows
