"""Checks of who was where."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows
from stm.data.cohort.cohort import Cohort
from stm.data.parsing.order import row_keys
from stm.data.schema import PLACE

_OPEN = np.datetime64("9999-12-31", "us")


def within_a_stay(patients: pd.Series, times: pd.Series, stays: pd.DataFrame) -> np.ndarray:
    """Whether each patient was in hospital at some moment on the day of each time."""
    codes, _ = pd.factorize(pd.concat([patients, stays["patient_id"]]))
    asked, stayed = codes[: len(patients)], codes[len(patients) :]
    # One sortable number for a patient and a day, so that a binary search finds the stay.
    starts, ends = _key(stayed, stays["start"]), _key(stayed, stays["end"].fillna(_OPEN))
    order = np.argsort(starts)
    keys = _key(asked, times)
    latest = np.searchsorted(starts[order], keys, side="right") - 1
    return (latest >= 0) & (np.maximum.accumulate(ends[order])[latest] >= keys)


def swabs_outside_stays(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs
    if len(cohort.stays):
        inside = within_a_stay(swabs["patient_id"], swabs["sampled_at"], cohort.stays)
        yield from about_rows(
            cohort,
            "swabs",
            (swabs["subject"] == "patient") & ~inside,
            "sampled_at",
            "outside_stays",
            "Swabs outside any stay of their patient",
            "They are kept, at the place that their own row gives, if any.",
        )


def overlapping_stays(cohort: Cohort) -> Iterator[Finding]:
    stays = cohort.stays
    yield from about_rows(
        cohort,
        "stays",
        _still_running(stays, row_keys(stays, ["patient_id"])) > 0,
        "start",
        "overlapping_stays",
        "Stays that start before the patient's previous stay has ended",
        "Check that the earlier stay has its end.",
    )


def shared_beds(cohort: Cohort) -> Iterator[Finding]:
    if cohort.origin.shifted_dates:
        return
    stays = cohort.stays[cohort.stays["bed_id"].notna()]
    anyone = _still_running(stays, row_keys(stays, PLACE))
    themselves = _still_running(stays, row_keys(stays, [*PLACE, "patient_id"]))
    yield from about_rows(
        cohort,
        "stays",
        cohort.stays.index.isin(stays.index[anyone > themselves]),
        "bed_id",
        "shared_bed",
        "Two patients in one bed at once",
        "Check the dates, and that room_id and ward_id tell beds of one name apart.",
    )


def _key(codes: np.ndarray, times: pd.Series) -> np.ndarray:
    return (codes.astype(np.int64) << 32) + times.to_numpy("datetime64[D]").view(np.int64)


def _still_running(stays: pd.DataFrame, groups: np.ndarray) -> np.ndarray:
    """How many other stays of its group are under way as each stay starts."""
    start, end = stays["start"].to_numpy(), stays["end"].fillna(_OPEN).to_numpy()
    lasts = start < end
    steps = np.concatenate([-lasts.astype(int), lasts])
    # The sort is stable, so at equal times a stay ends before the next one starts.
    order = np.lexsort((np.concatenate([end, start]), np.tile(groups, 2)))
    running = np.empty(len(steps), dtype=int)
    running[order] = np.cumsum(steps[order])
    return np.where(lasts, running[len(stays) :] - 1, 0)
