"""When a stay ends, however the export writes that."""

import numpy as np
import pandas as pd

from stm.data.cohort.superseded import close_at_readmission, close_ended_stays
from stm.data.options import ReadOptions, Remembered
from stm.data.parsing.table import Table

_DAY = pd.Timedelta(days=1)
_EXCEPTIONS = 0.1
_RARE_READMISSION = 0.02


def settle_stay_ends(stays: Table, options: ReadOptions) -> str | None:
    """Make each end the moment from which the patient has gone.

    Returns:
        The convention of the bare end dates, or None if there are none.
    """
    start, end = stays.cells["start"], stays.cells["end"]
    stays.cells["end"] = end = end.mask(end.dt.year == 9999)  # How databases write "not yet".
    # An end given as a bare date is 00:00, which on the day of arrival is before the start.
    same_day = end == start.dt.floor("D")
    stays.refuse(
        (end < start) & ~same_day,
        "end",
        "the stay ends on {}, before it starts",
        "Correct the dates, or leave the end blank if the patient is still there.",
    )
    convention = None
    if (
        "end" not in stays.derived
        and end.notna().any()
        and (end.dropna() == end.dropna().dt.floor("D")).all()
    ):
        convention = options.end_dates
        # Stays from another cohort are exclusive by now, whatever its options say.
        if stays.validated or convention is None or isinstance(convention, Remembered):
            usual = None if stays.validated else convention
            convention = _shown_by(stays) or usual or "exclusive"
    inclusive = convention == "inclusive"
    stays.count(
        inclusive * end.count(),
        "with their end date read as the last day (data.end_dates=inclusive)",
    )
    stays.cells["end"] = end.mask(same_day, start)
    close_ended_stays(stays)
    if inclusive:
        stays.cells["end"] = stays.cells["end"].dt.floor("D") + _DAY
    close_at_readmission(stays)
    return convention


def _shown_by(stays: Table) -> str | None:
    """Whether a move starts on the date on which the stay before it ends, or on the next."""
    cells = stays.cells.dropna(subset="end").drop_duplicates(["patient_id", "start", "end"])
    starts = stays.cells[["patient_id", "admission_id"]].assign(
        next=stays.cells["start"].dt.floor("D")
    )
    # A stay of one day could follow or precede another on its date under either convention.
    ends = cells[["patient_id", "admission_id", "start", "end"]].reset_index(names="row")
    ends["after"] = ends["end"].mask(ends["end"] <= ends["start"], ends["end"] + _DAY)
    shared = stays.cells.drop_duplicates(["patient_id", "start", "end"]).assign(next=starts["next"])
    shared = shared.index[shared.duplicated(["patient_id", "next"], keep=False)]
    pairs = pd.merge_asof(
        ends[(ends["after"] == ends["end"]) | ~ends["row"].isin(shared)].sort_values("after"),
        starts.sort_values("next"),
        left_on="after",
        right_on="next",
        by="patient_id",
        direction="forward",
        suffixes=("", "_next"),
    )
    gap = (pairs["next"] - pairs["end"]).dt.days
    labelled = pairs["admission_id"].notna() & pairs["admission_id_next"].notna()
    moved = labelled & (pairs["admission_id"] == pairs["admission_id_next"])
    # With no admission ids, the next day's start may be a readmission, as those of later days are.
    next_day = (gap == 1) & ~labelled
    readmissions = (gap.between(2, 7) & ~labelled).sum()
    readmissions *= 3 if (gap == 0).any() else 1
    if next_day.sum() <= max(readmissions, _RARE_READMISSION * len(pairs)):
        next_day[:] = False
    inclusive, exclusive = next_day | (moved & (gap == 1)), (gap == 0) & (moved | ~labelled)
    rarer, commoner = sorted((inclusive, exclusive), key=np.sum)
    if rarer.sum() > _EXCEPTIONS * (rarer.sum() + commoner.sum()):
        stays.fail(
            pairs["row"][inclusive].to_numpy(),
            "end",
            f"the stay ends on {{}} and the patient's next starts a day later, but after "
            f"{exclusive.sum():,} other stays the next starts on the same date",
            "Is the end date the patient's last day there? If so, set data.end_dates=inclusive. "
            "If they had gone by then, set data.end_dates=exclusive.",
        )
    if not commoner.any():
        return None
    return "inclusive" if commoner is inclusive else "exclusive"
