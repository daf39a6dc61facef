"""Checks of dates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows
from stm.data.cohort.checks.stays import within_a_stay
from stm.data.cohort.cohort import Cohort
from stm.data.schema import SCHEMAS, TIMES

_NEARLY_A_YEAR = 300
_STRAY_SHARE = 0.05


def reported_before_sampled(cohort: Cohort) -> Iterator[Finding]:
    sampled, reported = cohort.swabs["sampled_at"], cohort.swabs["reported_at"]
    yield from about_rows(
        cohort,
        "swabs",
        # A bare date on the day of sampling is not earlier.
        (reported < sampled) & (reported != sampled.dt.floor("D")),
        "reported_at",
        "reported_before_sampled",
        "Results reported before they were sampled",
        "None is used before the day after its sampling. Are the two columns swapped?",
    )


def mistyped_years(cohort: Cohort) -> Iterator[Finding]:
    if cohort.origin.shifted_dates:
        return
    for name, table in cohort.tables().items():
        for column in SCHEMAS[name].columns:
            if column not in TIMES or table[column].isna().all():
                continue
            # A long stay may well begin months before the first swab.
            stray = _far_from_the_rest(table[column], _NEARLY_A_YEAR if name == "stays" else 150)
            if column == "sampled_at":
                if len(cohort.stays):
                    stray |= _a_year_from_a_stay(table, cohort.stays)
                sampling_is_right = ~stray
            if column == "reported_at":
                delay = (table[column] - table["sampled_at"]).dt.days.abs()
                stray |= (delay > _NEARLY_A_YEAR) & sampling_is_right
            yield from about_rows(
                cohort,
                name,
                stray,
                column,
                "mistyped_year",
                f"Dates in {column} whose year may be mistyped",
                "They lie far from the other dates, and are used as written.",
            )


def _far_from_the_rest(times: pd.Series, gap: int) -> pd.Series:
    """Times in a small cluster with more than `gap` empty days on each side."""
    days = times.to_numpy("datetime64[D]").view(np.int64)
    per_day = pd.Series(days[times.notna()]).value_counts().sort_index()
    cluster = np.cumsum(np.diff(per_day.index, prepend=per_day.index[0]) > gap)
    size = per_day.groupby(cluster).transform("sum")
    small = (size <= max(1, _STRAY_SHARE * per_day.sum())) & (size * 3 <= size.max())
    return pd.Series(days).isin(per_day.index[small])


def _a_year_from_a_stay(swabs: pd.DataFrame, stays: pd.DataFrame) -> np.ndarray:
    """Swabs outside their patient's stays, that would be inside one a year earlier or later."""
    patients, times = swabs["patient_id"], swabs["sampled_at"]
    stray = (swabs["subject"] == "patient").to_numpy() & ~within_a_stay(patients, times, stays)
    if stray.any():
        moved = [times[stray] + pd.DateOffset(years=years) for years in (-1, 1)]
        # An open stay goes on to the end of the export, and not for ever.
        last = max(times.max(), stays["start"].max())
        inside = [within_a_stay(patients[stray], t, stays) & (t <= last).to_numpy() for t in moved]
        stray[stray] = np.any(inside, axis=0)
    return stray
