"""The graph whose nodes are ward stays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stm.arrays import Ints, ranges
from stm.data.cohort.time_rule import DAY
from stm.data.record.overlaps import timeline
from stm.data.targets.stay.target import StayTask, as_stay_task
from stm.data.targets.task import Task
from stm.errors import InputError, unknown

LINKS = ("in_ward", "out_ward", "all", "none")
MAX_LINKS = 25_000_000

Pairs = tuple[Ints, Ints, Ints]
"""Two stays, and the day from which their link is known."""


@dataclass(frozen=True, eq=False)
class StayGraph:
    """Edges between rows of `task.nodes`, as PyG's `edge_index`, sorted by receiver.

    Unless the graph is `directed`, each link is there both ways.
    """

    edge_index: Ints
    directed: bool


def stay_graph(task: Task, links: str = "in_ward", max_links: int = MAX_LINKS) -> StayGraph:
    """In-ward links join stays that overlap in a ward; out-ward links join stays that one staff
    member saw on one day. Neither joins two stays of one patient.

    By the time rule, an edge must be known on its receiver's day, and comes from a stay whose
    features are no newer.
    """
    task = as_stay_task(task)
    if links not in LINKS:
        raise unknown("model.links", links, LINKS)
    nodes = task.nodes
    found = [(np.zeros(0, np.int64),) * 3]
    if task.settings.graph.edges != "none":
        if links in ("in_ward", "all"):
            found.append(_in_ward(nodes[nodes["original"] == nodes.index], max_links))
        if links in ("out_ward", "all"):
            found.append(_out_ward(task.visits, max_links))
    one, other, known = map(np.concatenate, zip(*found, strict=True))
    sender, receiver = np.r_[one, other], np.r_[other, one]
    if not task.hindsight:
        sender, receiver = _known_in_time(nodes, sender, receiver, np.r_[known, known])
    sender, receiver = _distinct(nodes, sender, receiver)
    if task.settings.graph.edges == "shuffled":
        sender, receiver = _distinct(nodes, *_shuffled(task, sender, receiver))
    return StayGraph(np.stack([sender, receiver]), directed=not task.hindsight)


def _in_ward(stays: pd.DataFrame, limit: int) -> Pairs:
    stays = stays[stays["start"] < stays["end"]]
    first, last = timeline(*(stays[name].to_numpy() for name in ("ward", "start", "end")))
    order = np.argsort(first, kind="stable")
    one, later = _with_followers(
        np.searchsorted(first[order], last[order]),
        limit,
        "Stays overlap in a ward",
        "Look for a blank or catch-all ward that holds everyone, and for stays with no end",
    )
    stay = stays.index.to_numpy()[order]
    return stay[one], stay[later], -(-stays["start"].to_numpy()[order] // DAY)[later]


def _out_ward(visits: pd.DataFrame, limit: int) -> Pairs:
    shift = visits.groupby(["staff", "day"]).ngroup().to_numpy()
    one, other = _with_followers(
        np.searchsorted(shift, shift, side="right"),
        limit,
        "Stays share a staff member on one day",
        "Look for a staff_id that stands for many people",
    )
    stay, known = visits["ward_stay"].to_numpy(), visits["known"].to_numpy()
    return stay[one], stay[other], np.maximum(known[one], known[other])


def _with_followers(stop: Ints, limit: int, what: str, advice: str) -> tuple[Ints, Ints]:
    """Each position paired with every later one before its `stop`, counted before it is built."""
    start = np.arange(1, len(stop) + 1)
    count = int((stop - start).sum())
    if count > limit:
        raise InputError(
            f"{what} in {count:,} pairs; the limit is {limit:,}.\n"
            f"{advice}, or raise model.max_links."
        )
    return ranges(start, stop)


def _known_in_time(
    nodes: pd.DataFrame, sender: Ints, receiver: Ints, known: Ints
) -> tuple[Ints, Ints]:
    # A stay asked about on another day listens to its links again, and sends nothing.
    again = nodes[nodes["original"] != nodes.index]
    copy = np.full(len(nodes), -1)
    copy[again["original"]] = again.index
    repeated = np.flatnonzero(copy[receiver] >= 0)
    sender, known = np.r_[sender, sender[repeated]], np.r_[known, known[repeated]]
    receiver = np.r_[receiver, copy[receiver[repeated]]]
    day = nodes["day"].to_numpy()
    in_time = np.maximum(known, day[sender]) <= day[receiver]
    return sender[in_time], receiver[in_time]


def _distinct(nodes: pd.DataFrame, sender: Ints, receiver: Ints) -> tuple[Ints, Ints]:
    patient = nodes["entity"].to_numpy()
    keys = np.sort((receiver * len(nodes) + sender)[patient[sender] != patient[receiver]])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return keys % len(nodes), keys // len(nodes)


def _shuffled(task: StayTask, sender: Ints, receiver: Ints) -> tuple[Ints, Ints]:
    rng, nodes = np.random.default_rng(task.settings.seed), task.nodes
    if task.hindsight:
        renamed = rng.permutation(len(nodes))
        return renamed[sender], renamed[receiver]
    # Each sender becomes any stay known by then. Drawing in time order keeps the time rule.
    day = nodes["day"].to_numpy()
    receiver = receiver[np.argsort(day[receiver], kind="stable")]
    usable = np.maximum(day, -(-nodes["start"].to_numpy() // DAY))[nodes["original"] == nodes.index]
    pool = np.argsort(usable, kind="stable")
    choices = np.searchsorted(usable[pool], day[receiver], side="right")
    return pool[(rng.random(len(receiver)) * choices).astype(np.int64)], receiver
