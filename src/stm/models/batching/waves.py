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

from stm.arrays import Ints, sorted_order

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
    """Where a wave's memory is in the buffer. Slot 0 stays empty, the window's nodes come next, and
    then those of earlier windows that are still to be read.

    `past` lists the slots of each node's earlier entries as `[k, nodes]`, flattened.
    """

    start: int
    stop: int
    past: Tensor


class Window(NamedTuple):
    """Consecutive waves.

    Attributes:
        x: the features of each node type; `order` puts their concatenation in wave order.
        nodes: each node's position in the arrays that were scheduled.
        kept: the slots that later windows read, and those to move them to for that.
        capacity: how many slots the buffer needs.
    """

    x: dict[str, Tensor]
    order: Tensor
    node_type: Tensor
    nodes: Ints
    waves: list[Wave]
    slots: list[Slots]
    kept: tuple[Tensor, Tensor]
    capacity: int

    def held_as(self, real: torch.dtype, whole: torch.dtype) -> "Window":
        """The same, with its largest tensors in another precision."""
        waves = [Wave(links.to(whole), gaps.to(real), days) for links, gaps, days in self.waves]
        return self._replace(
            x={name: x.to(real) for name, x in self.x.items()},
            order=self.order.to(whole),
            node_type=self.node_type.to(whole),
            waves=waves,
        )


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
    nodes = sorted_order(level)[1]
    position = np.empty(count + 1, np.int64)
    position[nodes], position[-1] = np.arange(count), -1
    earlier = _earlier_nodes(entity, day, max(history, 1))
    elapsed = np.where(earlier[0] >= 0, day - day[earlier[0]], 0)[nodes]
    past = (position + 1).astype(np.int32)[earlier[:history, nodes]]
    del earlier

    loops = np.arange(count, dtype=np.int32)
    sender, receiver = (np.r_[position[ends].astype(np.int32), loops] for ends in edges)
    edges = np.stack([sender, receiver])[:, sorted_order(receiver)[1]]
    del sender, receiver
    x_row = np.empty(count, np.int64)
    for code in range(len(x)):
        x_row[node_type == code] = np.arange(np.count_nonzero(node_type == code))

    def tensor(values: NDArray[Any], real: bool = False) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(device, dtype if real else None)

    windows = _cuts(level[nodes], snapshot[nodes], window_nodes, window_levels if history else 0)
    slot, capacity = _lasting_slots(past, [cuts[-1] for cuts in windows])
    for cuts in windows:
        waves, slots = [], []
        for start, stop in pairwise(cuts):
            links = edges[
                :, slice(*edges[1].searchsorted(np.array([start, stop], np.int32)))
            ] - np.int64(start)
            read = past[:, start:stop]
            read = read[: max(read.any(axis=1).sum(), 1)]
            vacant = np.where(np.vstack([np.ones(stop - start), read]), 0, -np.inf)[..., None]
            waited = elapsed[start:stop, None, None]
            waves.append(Wave(tensor(links), tensor(vacant, True), tensor(waited, True)))
            anywhere = np.where(read > cuts[0], read - cuts[0], slot[read])
            own = start + 1 - cuts[0], stop + 1 - cuts[0]
            slots.append(Slots(*own, tensor(anywhere.ravel())))
        members = nodes[cuts[0] : cuts[-1]]
        types = node_type[members]
        features = {
            name: tensor(values.take(x_row[members[types == code]], axis=0), True)
            for code, (name, values) in enumerate(x.items())
        }
        order = np.argsort(np.argsort(types, kind="stable"))
        lasting = slot[cuts[0] + 1 : cuts[-1] + 1].astype(np.int64)
        kept = tensor(np.flatnonzero(lasting) + 1), tensor(lasting[lasting > 0])
        yield Window(features, tensor(order), tensor(types), members, waves, slots, kept, capacity)


def _lasting_slots(past: NDArray[np.int32], stops: list[int]) -> tuple[NDArray[np.int32], int]:
    """By 1 + position, a slot for each node that a later window reads, and 0 for the others.

    A slot is used again once its last reader is done, so the buffer does not grow with the history.
    """
    spans, last_read = list(pairwise([0, *stops])), np.zeros(stops[-1] + 1, np.int32)
    for number, (start, stop) in enumerate(spans):
        last_read[past[:, start:stop]] = number
    slot, capacity = np.zeros_like(last_read), 1 + max(stop - start for start, stop in spans)
    held = free = np.zeros(0, np.int64)
    for number, (start, stop) in enumerate(spans):
        done = last_read[held] == number
        new = start + 1 + np.flatnonzero(last_read[start + 1 : stop + 1] > number)
        more = max(len(new) - len(free) - int(done.sum()), 0)
        free = np.r_[free, slot[held[done]], capacity + np.arange(more)]
        slot[new], free = free[: len(new)], free[len(new) :]
        held, capacity = np.r_[held[~done], new], capacity + more
    return slot, capacity


def _levels(entity: Ints, day: Ints, snapshot: Ints) -> Ints:
    reached = np.zeros(entity.max() + 1, np.int64)
    level = np.zeros(snapshot.max() + 1, np.int64)
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(day)) + 1), len(day)]):
        who, where = entity[start:stop], snapshot[start:stop]
        np.maximum.at(level, where, reached[who])
        np.maximum.at(reached, who, level[where] + 1)
    return level[snapshot]


def _earlier_nodes(entity: Ints, day: Ints, history: int) -> NDArray[np.int32]:
    """`[history, nodes]`: each entity's latest nodes on earlier days, newest first, or -1."""
    order = sorted_order(entity)[1].astype(np.int32)
    index = np.arange(len(order), dtype=np.int32)
    new_entity = np.r_[True, np.diff(entity[order]) != 0]
    new_day = new_entity | np.r_[True, np.diff(day[order]) != 0]
    back = (
        np.maximum.accumulate(index * new_day) - np.arange(1, history + 1, dtype=np.int32)[:, None]
    )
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
