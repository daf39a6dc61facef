"""The features of a patient, bed or room on a day. Counts of days are given as log(1 + days)."""

from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import DAY, known_day
from stm.data.features.surroundings import HALF_LIFE_DAYS, RECENT_DAYS, Surroundings
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import BED, KINDS, PATIENT, STAFF
from stm.data.record.record import Record
from stm.data.targets.task import Task

Columns = dict[str, Any]


def subject_features(task: Task, queries: pd.DataFrame) -> pd.DataFrame:
    """A row of features for each query.

    Args:
        queries: `entity`, `day`, `stay`, `ward`, `room`, `bed`, `condition` and `cleaning`, and
            for targets their own `swabs.NAME` columns.
    """
    record, chosen = task.record, task.settings.features
    at = coordinates(record, queries)
    columns: Columns = {
        "subject": pd.Categorical.from_codes(at["kind"], pd.Index(KINDS)),
        "condition": queries["condition"].array,
        "cleaning": queries["cleaning"].array,
        **_own_history(record, at, chosen.history),
    }
    if chosen.neighbours:
        columns |= _neighbours(task, at)
    if task.settings.graph.staff:
        # Staff are not swabbed, so this is their history. It reaches a target only along edges.
        met = task.view(Surroundings).staff_exposure(at["entity"], at["day"])
        columns["carrier_contacts"] = np.where(at["kind"] == STAFF, np.log1p(met), np.nan)
    columns = {
        name: values.astype(np.float32) if isinstance(values, np.ndarray) else values
        for name, values in columns.items()
    }
    return pd.DataFrame(columns | users_columns(record, at, queries), copy=False)


def coordinates(record: Record, queries: pd.DataFrame) -> dict[str, Ints]:
    """Who, when and where, as arrays, and each entity's `kind`."""
    at = {
        name: queries[name].to_numpy(np.int64)
        for name in ("entity", "day", "stay", "ward", "room", "bed")
    }
    return at | {"kind": record.entities.kind[at["entity"]]}


def _log_days(days: Ints, known: Any) -> Any:
    return np.where(known, np.log1p(np.maximum(days, 0)), np.nan)


def _own_history(record: Record, at: dict[str, Ints], in_full: bool) -> Columns:
    entity, day, stay = at["entity"], at["day"], at["stay"]
    known = record.results.known(entity, day)
    sampled = record.swabs["day"].to_numpy()
    previous = AsOfIndex(record.swabs["entity"].to_numpy(), sampled + 1).latest(entity, day)
    last_sample = pick(sampled, previous, 0)
    columns = {
        "length_of_stay": _log_days(day - pick(record.stays["admitted"], stay, 0), stay >= 0),
        "days_since_sample": _log_days(day - last_sample, previous >= 0),
        "positive_in_30_days": day - known.last_positive_day <= RECENT_DAYS,
    }
    if not in_full:
        return columns
    tested = known.days_tested > 0
    freshness = np.exp2((known.last_day - day) / HALF_LIFE_DAYS)
    moved_in = pick(record.stays["start"], stay, 0) // DAY
    return columns | {
        "last_result_positive": known.last_positive,
        "last_result_age": _log_days(day - known.last_day, tested),
        "fresh_positive": freshness * known.last_positive,
        "fresh_negative": freshness * ~known.last_positive,
        "ever_positive": known.days_positive > 0,
        "share_positive": known.days_positive / np.maximum(known.days_tested, 1),
        "results_known": np.log1p(known.days_tested),
        "days_in_place": _log_days(day - moved_in, stay >= 0),
        "readmitted": pick(record.stays["admissions"], stay, 0) > 1,
    }


def _neighbours(task: Task, at: dict[str, Ints]) -> Columns:
    record, around = task.record, task.view(Surroundings)
    entity, day = at["entity"], at["day"]
    own_row = record.census_row(entity, day)
    roommates, room_carriers = around.others("room", at["room"], day, own_row)
    neighbours, ward_carriers = around.others("ward", at["ward"], day, own_row)
    columns = {
        "room_occupancy": roommates,
        "ward_occupancy": np.log1p(neighbours),
        "colonisation_pressure": around.pressure(at["ward"], day),
    }
    if not task.settings.features.exposure:
        return columns

    occupants = around.others("bed", at["bed"], day, own_row)[1]
    patient = at["kind"] == PATIENT
    columns |= {
        "room_carriers": room_carriers,
        "ward_carrier_share": ward_carriers / np.maximum(neighbours, 1),
        "ward_positivity": around.positivity(at["ward"], day),
        "occupant_positive": (at["kind"] == BED) & (occupants > 0),
    }
    for level in ("bed", "room"):
        columns[f"{level}_positive"] = record.results.known(at[level], day).last_positive
        columns[f"{level}_carrier_days"] = np.log1p(around.carrier_days(at[level], day))
    exposures = around.exposure(entity, day)
    if task.settings.target.unit == "swab":
        exposures["staff"] = around.exposure_through_staff(entity, day)
    for route, exposure in exposures.items():
        columns[f"{route}_exposure"] = np.where(patient, np.log1p(exposure), np.nan)
    return columns


def users_columns(record: Record, at: dict[str, Ints], queries: pd.DataFrame) -> Columns:
    """The user's own columns, as `table.column`."""
    cohort, entities = record.cohort, record.entities
    entity, day = at["entity"], at["day"]
    columns: Columns = {}

    def take(table: str, source: pd.DataFrame, rows: Ints) -> None:
        for name in cohort.features[table]:
            columns[f"{table}.{name}"] = source[name].array.take(rows, allow_fill=True)

    def holding(table: str, source: pd.DataFrame, subject: Ints, known: Ints) -> None:
        """Each column's latest value, from a table in time order."""
        held = source[list(cohort.features[table])].groupby(subject).ffill()
        take(table, held, AsOfIndex(subject, known).latest(entity, day))

    take("stays", cohort.stays, at["stay"])
    for table, kind, key in (("patients", "patient", entity), ("rooms", "room", at["room"])):
        source = getattr(cohort, table)
        row_of = np.full(len(entities.kind) + 1, -1)
        row_of[entities.codes(kind, source)] = np.arange(len(source))
        take(table, source, np.where(key >= 0, row_of[key], -1))
    if cohort.features["observations"]:
        seen = cohort.observations.sort_values("observed_at", kind="stable")
        holding("observations", seen, entities.subjects(seen), known_day(seen["observed_at"]))
    if cohort.features["swabs"]:
        from stm.data.targets.swab import occasions

        taken = occasions(record).rename(columns=lambda name: name.removeprefix("swabs."))
        holding("swabs", taken, taken["entity"].to_numpy(), taken["day"].to_numpy() + 1)
        for name in (f"swabs.{name}" for name in cohort.features["swabs"]):
            if name in queries:
                own = pd.Series(queries[name].array, dtype=columns[name].dtype)
                columns[name] = own.fillna(pd.Series(columns[name])).array
    return columns
