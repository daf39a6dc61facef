"""A hospital's rates so far, from which the pretrained network infers what kind it is."""

from typing import Any

import numpy as np

from stm.arrays import Floats, Ints
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.record.as_of import AsOfIndex, stamp
from stm.data.record.entities import BED, PATIENT
from stm.data.targets.task import Task

# What is known of a subject, and a typical share of positive swabs in that state.
ARRIVED, UNTESTED, NEGATIVE, CLEARED, POSITIVE = range(5)
_TYPICAL = np.array([0.15, 0.22, 0.13, 0.35, 0.7])
_STATES = len(_TYPICAL)


def rates_so_far(task: Task, at: dict[str, Ints], exposed: Any) -> dict[str, Any]:
    """Shares of positive swabs so far, each drawn towards that of a wider class of targets."""
    rows, day, state = task.labelled, at["day"], at["state"]
    node = task.view(snapshot_graph).node_of_row[rows]
    label, known = task.rows["label"].to_numpy()[rows], task.rows["known_day"].to_numpy()[rows]

    def surprise(
        key: Ints, asked: Ints, expected: Floats, half_life: float
    ) -> tuple[Floats, Floats]:
        """The positives found, and those expected, among the targets of a class."""
        days, first, group = np.unique(
            stamp(key[node], known), return_index=True, return_inverse=True
        )
        sums = np.c_[
            np.bincount(group, label, len(days)), np.bincount(group, expected[node], len(days))
        ]
        return tuple(
            AsOfIndex(key[node][first], known[first]).decayed(sums, asked, day, half_life).T
        )

    def share(
        key: Ints, asked: Ints, prior: Any, rows: float, half_life: float = 180
    ) -> tuple[Floats, Floats]:
        positives, count = surprise(key, asked, np.ones(len(day)), half_life)
        return (positives + rows * prior) / (count + rows), count / (count + 20)

    kind = np.select([at["kind"] == PATIENT, at["kind"] == BED], [0, 1], 2)
    group = kind * _STATES + state
    own, certainty = share(group, group, _TYPICAL[state], 4)
    columns: dict[str, Any] = {"own_rate": _logit(own), "own_rate_certainty": certainty}
    columns["own_rate_news"] = certainty * (_logit(own) - _logit(_TYPICAL[state]))
    for name, code in (("arrival", ARRIVED), ("conversion", NEGATIVE), ("persistence", POSITIVE)):
        rate, columns[f"{name}_certainty"] = share(
            group, np.full(len(day), code), _TYPICAL[code], 4
        )
        columns[f"{name}_rate"] = _logit(rate) - _logit(_TYPICAL[code])
    columns["kind_rate"] = _logit(share(kind, kind, 0.2, 4)[0])

    waited = np.digitize(at["at_risk"], (3, 6, 10, 20))
    finer = {
        "recent": (0 * day, 1, 14),
        "stay": (at["stay"] >= 0, 2, 180),
        "waited": (waited, 5, 180),
        "exposed": (exposed, 2, 180),
        "ward": ((at["ward"] + 1) * task.settings.features.neighbours, 1 << 24, 30),
    }
    for name, (part, parts, half_life) in finer.items():
        key = group * parts + part
        columns[f"{name}_rate"] = 2 * (_logit(share(key, key, own, 8, half_life)[0]) - _logit(own))

    # Acquisitions against those expected from the days at risk, in the hospital and in this place.
    at_risk = (kind == 0) & ((state == NEGATIVE) | (state == UNTESTED))
    expected = 0.02 + 0.015 * at["at_risk"]
    found, due = surprise(at_risk.astype(np.int64), np.ones(len(day), np.int64), expected, 120)
    hazard = (found + 1) / (due + 1)
    columns["hazard"] = np.log(hazard) / 2
    columns["own_hazard"] = at_risk * np.log(expected * hazard / 0.12) / 2
    for level, half_life in (("ward", 14), ("room", 90)):
        place = at[level] + 2
        found, due = surprise(place * at_risk, place, expected * hazard, half_life)
        local = (at[level] >= 0) & task.settings.features.neighbours
        columns[f"{level}_hazard"] = local * np.log((found + 1.5) / (due + 1.5))
    return columns


def _logit(share: Floats) -> Floats:
    return np.log(share / (1 - share)) / 2
