"""Who was where: at 00:00 of each day, and at the moment of a swab."""

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick, ranges
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import DAY, microseconds
from stm.data.record.as_of import AsOfIndex, stamp
from stm.data.record.entities import Entities
from stm.errors import InputError

PLACE = ["ward", "room", "bed"]
MAX_PATIENT_DAYS = 30_000_000
SIGHTING_DAYS = 14
"""How long a patient with no stays is taken to remain where they were last swabbed."""


def sortable(columns: pd.DataFrame) -> pd.DataFrame:
    """Keys that order rows alike whether or not later text has made a column of numbers text."""
    keys = {}
    for name, column in columns.items():
        keys[f"{name} as number"] = numbers = pd.to_numeric(column, errors="coerce")
        keys[f"{name} as text"] = column.astype("str").where(numbers.isna())
    return pd.DataFrame(keys, index=columns.index)


def coded_stays(cohort: Cohort, entities: Entities) -> pd.DataFrame:
    """`cohort.stays` row for row: codes, times in microseconds, and the admission's first day."""
    source = cohort.stays
    stays = pd.DataFrame(
        {
            "entity": entities.codes("patient", source),
            "start": microseconds(source["start"]),
            "end": microseconds(source["end"]),
            **entities.places(source),
            "admission": pd.factorize(source["admission_id"])[0],
        }
    )
    # Ties are broken by what is known when a stay starts, and so never by its end.
    tied = stays.duplicated(["entity", "start", *PLACE], keep=False)
    details = sortable(source.loc[tied, ["admission_id", *cohort.features["stays"]]])
    ordered = stays.join(details).sort_values(["entity", "start", *PLACE, *details], kind="stable")
    patient = ordered["entity"]
    covered_to = (ordered["end"] // DAY).groupby(patient).cummax().groupby(patient).shift()
    earlier = ordered["admission"].groupby(patient).shift()
    labelled = (ordered["admission"] >= 0) & (earlier >= 0)
    admits = (ordered["admission"] != earlier).where(
        labelled, ~(ordered["start"] // DAY <= covered_to)
    )
    return stays.drop(columns="admission").assign(
        rank=pd.Series(np.arange(len(ordered)), ordered.index),
        admitted=(ordered["start"] // DAY).where(admits).ffill().astype(np.int64),
        admissions=admits.astype(np.int64).groupby(patient).cumsum(),
    )


def days_of(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    count = int(np.maximum(stop - first, 0).sum())
    if count > MAX_PATIENT_DAYS:
        raise InputError(
            f"The stays add up to {count:,} patient-days; the limit is {MAX_PATIENT_DAYS:,}. "
            "Look for blank or mistyped stay ends, or use a shorter period."
        )
    return ranges(first, stop)


def _last_of_each(stamps: Ints, *priority: Ints) -> Ints:
    order = np.lexsort((*reversed(priority), stamps))
    return order[np.r_[stamps[order][1:] != stamps[order][:-1], True][: len(order)]]


def locate(stays: pd.DataFrame, swabs: pd.DataFrame) -> pd.DataFrame:
    """Add each swab's `stay` (or -1) and its place; the swab's own ids fill what stays leave out.

    The stay is the one that covers the moment, else one that starts later that day, else one
    that ended that day.
    """
    time, day = swabs["time"].to_numpy(), swabs["day"].to_numpy()
    start, end = stays["start"].to_numpy(), stays["end"].to_numpy()
    touching, on = days_of(start // DAY, np.minimum(end // DAY, day.max(initial=0)) + 1)
    swab, found = AsOfIndex(stays["entity"].to_numpy()[touching], on).recent(
        swabs["entity"].to_numpy(), day, 1
    )
    stay = touching[found]
    later, ended = start[stay] > time[swab], end[stay] <= time[swab]
    rank = stays["rank"].to_numpy()[stay]
    best = _last_of_each(
        swab, np.where(ended, 0, np.where(later, 1, 2)), np.where(later, -rank, rank)
    )
    own = np.full(len(swabs), -1)
    own[swab[best]] = stay[best]

    place, agrees = {}, np.ones(len(swabs), bool)
    for level in PLACE:
        recorded, stated = pick(stays[level], own, -1), swabs[level].to_numpy()
        place[level] = np.where((recorded < 0) & agrees, stated, recorded)
        agrees &= (recorded < 0) | (stated < 0) | (recorded == stated)
    return swabs.assign(stay=own, **place)


def take_census(stays: pd.DataFrame, sightings: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """A row for each patient present at 00:00 of each day up to `horizon`, by patient and day.

    `sightings` are located patient swabs. They stand in until the patient's first stay is known.
    """
    first = -(-stays["start"].to_numpy() // DAY)
    stay, day = days_of(first, np.minimum(-(-stays["end"].to_numpy() // DAY), horizon + 1))
    sightings = sightings[sightings["stay"] < 0].drop_duplicates(["entity", "day"], keep="last")
    seen = sightings["day"].to_numpy()
    sighting, after = days_of(seen + 1, np.minimum(seen + SIGHTING_DAYS, horizon) + 1)
    patient = sightings["entity"].to_numpy()[sighting]
    silent = AsOfIndex(stays["entity"].to_numpy(), first).latest(patient, after) < 0
    sighting = sighting[silent]

    columns = {
        name: np.r_[stays[name].to_numpy()[stay], sightings[name].to_numpy()[sighting]]
        for name in ("entity", *PLACE)
    }
    columns["day"] = np.r_[day, after[silent]]
    columns["stay"] = np.r_[stay, np.full(len(sighting), -1)]
    newest = np.r_[stays["rank"].to_numpy()[stay], seen[sighting]]
    keep = _last_of_each(stamp(columns["entity"], columns["day"]), newest)
    return pd.DataFrame({name: values[keep] for name, values in columns.items()})
