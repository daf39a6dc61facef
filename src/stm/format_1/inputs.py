"""The first pretrained network's inputs: the same columns, on the same scale, in any hospital.

Beside a subject's own evidence they hold the hospital's rates so far, such as how often a negative
patient's next swab was positive. From those the network infers what kind of hospital it is in.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints, pick
from stm.data.cohort.time_rule import DAY
from stm.data.features.surroundings import Surroundings
from stm.data.graphs.node_features import NodeFeatures, by_node_type
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import BED, PATIENT, ROOM, WARD
from stm.data.targets.features import features_of
from stm.data.targets.task import Task
from stm.format_1.exposure import Exposure
from stm.format_1.rates import (
    ARRIVED,
    CLEARED,
    NEGATIVE,
    POSITIVE,
    UNTESTED,
    rates_so_far,
)

Columns = dict[str, Any]
LOOK_BACK_DAYS = 45
GROUPS = {
    "the hospital's rates so far": r"_rate|certainty|hazard",
    "staff contacts": r"staff|contacts",
    "room-mates": r"roommate|^room_(occ|carriers|share)|^late_|^carrier_|occupant",
    "the ward": r"^ward_|pressure",
    "the bed and room": r"^(bed|room)_",
    "own results": r"result|sample|positive|negative|cleared|tested",
    "the stay and kind of swab": r"",
}
"""What the features are about. Each belongs to the first group whose pattern is in its name."""


def pretrained_features(task: Task) -> NodeFeatures:
    """The portable columns, then the cohort's own, which only adapting can make use of."""
    portable, nodes = portable_features(task), task.view(snapshot_graph).nodes
    own = features_of(task, nodes, ("own_columns",))
    return by_node_type(task, portable.assign(condition=nodes["condition"], **own))


def portable_features(task: Task) -> pd.DataFrame:
    """A row for each node of the snapshot graph, with no gaps."""
    # numpy lets go of the interpreter's lock, so a second thread nearly halves the wait.
    with ThreadPoolExecutor(1) as beside:
        exposure = beside.submit(Exposure, task)
        nodes = task.view(snapshot_graph).nodes
        at = {
            name: nodes[name].to_numpy(np.int64)
            for name in ("entity", "day", "stay", "ward", "room", "bed")
        }
        at["kind"] = task.record.entities.kind[at["entity"]]
        columns = {
            f"cleaning_{when}": (nodes["cleaning"] == when).to_numpy(bool)
            for when in ("before", "after")
        }
        columns |= _own(task, at)
        now = beside.submit(_around, task, at)
        places = beside.submit(_places, task, at, exposure.result())
        past = _exposed(task, at, exposure.result())
        heeded = task.settings.features.neighbours
        rates = rates_so_far(task, at, heeded & (past["carrier_days_since_result"] > 0.3))
        around = now.result() | past | places.result()
    if not heeded:
        around = dict.fromkeys(around, 0)
    return pd.DataFrame(columns | around | rates, dtype=np.float32, copy=False)


def _log(days: Any) -> Floats:
    # Halving the size of the many such columns saves more time than computing them takes.
    return (np.log1p(np.clip(days, 0, 400)) / 2).astype(np.float32)


def _own(task: Task, at: dict[str, Ints]) -> Columns:
    """Also adds to `at`: `state`, the `window` since the last result, and its days `at_risk`."""
    record, entity, day, stay = task.record, at["entity"], at["day"], at["stay"]
    known = record.results.known(entity, day)
    tested, positive, ever = known.days_tested > 0, known.last_positive, known.days_positive > 0
    negative, age = tested & ~positive, day - known.last_day
    in_hospital = np.where(stay >= 0, day - pick(record.stays["admitted"], stay, 0), 0)
    sampled = record.swabs["day"].to_numpy()
    previous = AsOfIndex(record.swabs["entity"].to_numpy(), sampled + 1).latest(entity, day)
    last_sample = pick(sampled, previous, 0)
    news = record.results.news
    since_positive = AsOfIndex(news["entity"].to_numpy(), news["known"].to_numpy()).total(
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
    around, day = task.record.view(Surroundings), at["day"]
    own_row = task.record.census_row(at["entity"], day)
    roommates, room_carriers = np.nan_to_num(around.others("room", at["room"], day, own_row))
    neighbours, ward_carriers = around.others("ward", at["ward"], day, own_row)
    return {
        "room_occupancy": _log(roommates),
        "ward_occupancy": _log(neighbours),
        "room_carriers": _log(room_carriers) * 2,
        "ward_carrier_share": 2 * ward_carriers / np.maximum(neighbours, 1),
        "colonisation_pressure": 2 * np.nan_to_num(around.pressure(at["ward"], day)),
        "ward_positivity": 2 * np.nan_to_num(around.positivity(at["ward"], day)),
        "occupant_positive": np.nan_to_num(around.others("bed", at["bed"], day, own_row)[1]) > 0,
    }


def _exposed(task: Task, at: dict[str, Ints], exposure: Exposure) -> Columns:
    entity, day, window = at["entity"], at["day"], at["window"]
    since, fading = (
        exposure.since(entity, day, window),
        task.record.view(Surroundings).exposure(entity, day),
    )
    late = exposure.found_late(
        entity, day, np.where(at["kind"] == PATIENT, window, np.minimum(window, 14))
    )
    open_to_it = at["state"] != POSITIVE
    return {
        "carrier_days_since_result": open_to_it * _log(since["roommate"] + late),
        "late_carrier_days": _log(late),
        "late_exposure": _log(exposure.found_late_ever(entity, day)),
        **{f"{name}_days_since_result": open_to_it * _log(days) for name, days in since.items()},
        **{f"{route}_exposure": _log(days) for route, days in fading.items()},
    }


def _places(task: Task, at: dict[str, Ints], exposure: Exposure) -> Columns:
    around, day, columns = task.record.view(Surroundings), at["day"], {}
    for level in ("bed", "room"):
        known = task.record.results.known(at[level], day)
        fresh = np.exp2((known.last_day - day) / 10)
        columns[f"{level}_positive"] = fresh * known.last_positive
        columns[f"{level}_negative"] = fresh * ~known.last_positive
        columns[f"{level}_positive_share"] = known.days_positive / (known.days_tested + 2)
        columns[f"{level}_carrier_days"] = _log(np.nan_to_num(around.carrier_days(at[level], day)))
        columns[f"{level}_late_carrier_days"] = _log(exposure.found_late_ever(at[level], day))
    return columns
