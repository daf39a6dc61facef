"""The pretrained network's inputs: the same columns, on the same scale, in any hospital.

Beside a subject's own evidence they hold the hospital's rates so far, such as how often a negative
patient's next swab was positive. From those the network infers what kind of hospital it is in.
"""

from typing import Any

import numpy as np
import pandas as pd

from stm.data.cohort.layout import BED, PATIENT, ROOM, WARD
from stm.data.cohort.time_rule import DAY, Floats, Ints, Ledger, pick, stamp
from stm.data.tasks.task import Task
from stm.data.views.node_features import NodeFeatures, by_node_type
from stm.data.views.pretrained_exposure import Exposure
from stm.data.views.snapshot_graph import snapshot_graph
from stm.data.views.subject_features import coordinates, users_columns
from stm.data.views.surroundings import Surroundings

Columns = dict[str, Any]
LOOK_BACK_DAYS = 45

# What is known of a subject, and a typical share of positive swabs in that state.
ARRIVED, UNTESTED, NEGATIVE, CLEARED, POSITIVE = range(5)
_TYPICAL = np.array([0.15, 0.22, 0.13, 0.35, 0.7])
_STATES = len(_TYPICAL)


def pretrained_features(task: Task) -> NodeFeatures:
    """The portable columns, then the cohort's own, which only fine-tuning can make use of."""
    nodes = task.view(snapshot_graph).nodes
    own = users_columns(task.record, coordinates(task.record, nodes), nodes)
    return by_node_type(task, portable_features(task).assign(condition=nodes["condition"], **own))


def portable_features(task: Task) -> pd.DataFrame:
    """A row for each node of the snapshot graph, with no gaps."""
    nodes = task.view(snapshot_graph).nodes
    at = coordinates(task.record, nodes)
    columns = {
        f"cleaning_{when}": (nodes["cleaning"] == when).to_numpy(bool)
        for when in ("before", "after")
    }
    columns |= _own(task, at)
    around = _around(task, at)
    if not task.settings.features.neighbours:
        around = {name: np.zeros(len(nodes)) for name in around}
    columns |= around | _rates(task, at, around)
    return pd.DataFrame(
        {name: values.astype(np.float32) for name, values in columns.items()}, copy=False
    )


def _log(days: Any) -> Floats:
    return np.log1p(np.clip(days, 0, 400)) / 2


def _logit(share: Floats) -> Floats:
    return np.log(share / (1 - share)) / 2


def _own(task: Task, at: dict[str, Ints]) -> Columns:
    """Also adds to `at`: `state`, the `window` since the last result, and its days `at_risk`."""
    record, entity, day, stay = task.record, at["entity"], at["day"], at["stay"]
    known = record.results.known(entity, day)
    tested, positive, ever = known.days_tested > 0, known.last_positive, known.days_positive > 0
    negative, age = tested & ~positive, day - known.last_day
    in_hospital = np.where(stay >= 0, day - pick(record.stays["admitted"], stay, 0), 0)
    sampled = record.swabs["day"].to_numpy()
    previous = Ledger(record.swabs["entity"].to_numpy(), sampled + 1).latest(entity, day)
    last_sample = pick(sampled, previous, 0)
    news = record.results.news
    since_positive = Ledger(news["entity"].to_numpy(), news["known"].to_numpy()).total(
        (~news["positive"]).to_numpy(np.int64),
        entity,
        day,
        np.where(ever, day - known.last_positive_day, 0),
    )
    arrived = (at["kind"] == PATIENT) & (in_hospital <= 1)
    at["state"] = np.select(
        [positive, ever, tested, arrived], [POSITIVE, CLEARED, NEGATIVE, ARRIVED], UNTESTED
    )
    at["window"] = np.minimum(age, LOOK_BACK_DAYS)
    at["at_risk"] = np.where(
        stay >= 0, np.minimum(at["window"], in_hospital), at["window"] * tested
    )
    return {
        **{
            f"is_{name}": at["kind"] == kind
            for name, kind in (("bed", BED), ("room", ROOM), ("ward", WARD))
        },
        **{f"has_{name}": at[name] >= 0 for name in ("stay", "room", "bed")},
        "length_of_stay": _log(in_hospital),
        "admitted_today": (stay >= 0) & (in_hospital == 0),
        "days_in_place": _log(
            np.where(stay >= 0, day - pick(record.stays["start"], stay, 0) // DAY, 0)
        ),
        "readmitted": pick(record.stays["admissions"], stay, 0) > 1,
        "tested_before_admission": tested & (stay >= 0) & (age > in_hospital),
        "result_pending": (previous >= 0) & (last_sample > known.last_day),
        "just_sampled": (previous >= 0) * np.exp2(-np.abs(day - last_sample) / 3),
        "arrived_untested": at["state"] == ARRIVED,
        "last_result_positive": positive,
        "last_result_negative": negative,
        "cleared": ever & negative,
        "positive_age": positive * _log(age),
        "negative_age": negative * _log(age),
        "fresh_positive": positive * np.exp2(-age / 45),
        "fresh_negative": negative * np.exp2(-age / 7),
        "recently_cleared": negative * np.exp2((known.last_positive_day - day) / 30),
        "negatives_since_positive": negative * _log(since_positive),
        "positives": _log(known.days_positive),
        "negatives": _log(known.days_tested - known.days_positive),
        "days_at_risk": ~positive * _log(at["at_risk"]),
    }


def _around(task: Task, at: dict[str, Ints]) -> Columns:
    record, around, exposure = task.record, task.view(Surroundings), Exposure(task)
    entity, day, window = at["entity"], at["day"], at["window"]
    own_row = record.census_row(entity, day)
    roommates, room_carriers = np.nan_to_num(around.others("room", at["room"], day, own_row))
    neighbours, ward_carriers = around.others("ward", at["ward"], day, own_row)
    since = exposure.since(entity, day, window)
    late = exposure.found_late(
        entity, day, np.where(at["kind"] == PATIENT, window, np.minimum(window, 14))
    )
    open_to_it = at["state"] != POSITIVE
    columns = {
        "room_occupancy": _log(roommates),
        "ward_occupancy": _log(neighbours),
        "room_carriers": _log(room_carriers) * 2,
        "ward_carrier_share": 2 * ward_carriers / np.maximum(neighbours, 1),
        "colonisation_pressure": 2 * np.nan_to_num(around.pressure(at["ward"], day)),
        "ward_positivity": 2 * np.nan_to_num(around.positivity(at["ward"], day)),
        "occupant_positive": np.nan_to_num(around.others("bed", at["bed"], day, own_row)[1]) > 0,
        "carrier_days_since_result": open_to_it * _log(since["roommate"] + late),
        "late_carrier_days": _log(late),
        "late_exposure": _log(exposure.found_late_ever(entity, day)),
        **{f"{name}_days_since_result": open_to_it * _log(days) for name, days in since.items()},
        **{f"{route}_exposure": _log(days) for route, days in around.exposure(entity, day).items()},
    }
    for level in ("bed", "room"):
        known = record.results.known(at[level], day)
        fresh = np.exp2((known.last_day - day) / 10)
        columns[f"{level}_positive"] = fresh * known.last_positive
        columns[f"{level}_negative"] = fresh * ~known.last_positive
        columns[f"{level}_positive_share"] = known.days_positive / (known.days_tested + 2)
        columns[f"{level}_carrier_days"] = _log(np.nan_to_num(around.carrier_days(at[level], day)))
        columns[f"{level}_late_carrier_days"] = _log(exposure.found_late_ever(at[level], day))
    return columns


def _rates(task: Task, at: dict[str, Ints], around: Columns) -> Columns:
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
        return tuple(Ledger(key[node][first], known[first]).decayed(sums, asked, day, half_life).T)

    def share(
        key: Ints, asked: Ints, prior: Any, rows: float, half_life: float = 180
    ) -> tuple[Floats, Floats]:
        positives, count = surprise(key, asked, np.ones(len(day)), half_life)
        return (positives + rows * prior) / (count + rows), count / (count + 20)

    kind = np.select([at["kind"] == PATIENT, at["kind"] == BED], [0, 1], 2)
    group = kind * _STATES + state
    own, certainty = share(group, group, _TYPICAL[state], 4)
    columns: Columns = {"own_rate": _logit(own), "own_rate_certainty": certainty}
    columns["own_rate_news"] = certainty * (_logit(own) - _logit(_TYPICAL[state]))
    for name, code in (("arrival", ARRIVED), ("conversion", NEGATIVE), ("persistence", POSITIVE)):
        rate, columns[f"{name}_certainty"] = share(
            group, np.full(len(day), code), _TYPICAL[code], 4
        )
        columns[f"{name}_rate"] = _logit(rate) - _logit(_TYPICAL[code])
    columns["kind_rate"] = _logit(share(kind, kind, 0.2, 4)[0])

    exposed = around["carrier_days_since_result"] > 0.3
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
