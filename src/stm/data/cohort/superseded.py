"""Rows of an earlier export that a later one has finished: pending swabs, and open stays."""

import pandas as pd

from stm.data.parsing.order import row_keys
from stm.data.parsing.table import Table
from stm.data.schema import PLACE

_KNOWN_WITH_THE_RESULT = ("result", "reported_at", "organism", "isolate", "strain")


def drop_answered_swabs(swabs: Table) -> None:
    """A pending row goes if its specimen has a result or, with no `specimen_id`, if a row that is
    otherwise the same has one. Left in, it would cost a negative its label but not a positive."""
    cells = swabs.cells
    pending = cells["result"].isna()
    if not pending.any():
        return
    cells = cells.assign(sampled_on=cells["sampled_at"].dt.floor("D"))
    alike = [name for name in cells if name not in _KNOWN_WITH_THE_RESULT]
    specimen = ["specimen_id", "subject", "patient_id", "sampled_on"]

    def answered(key: list[str]) -> pd.Series:
        return (~pending).groupby(row_keys(cells, key)).transform("any")

    stale = answered(alike)
    if cells["specimen_id"].notna().any():
        # One number can cover several sites, of which some may still be awaited.
        by_specimen = answered([*specimen, "site"]) | (cells["site"].isna() & answered(specimen))
        stale |= cells["specimen_id"].notna() & by_specimen
    swabs.drop((pending & stale).to_numpy(), "pending, with the result in another row")


def close_ended_stays(stays: Table) -> None:
    """An open stay ends as another row for the same stay does."""
    cells = stays.cells
    is_open = cells["end"].isna()
    if not is_open.any():
        return
    cells = cells[cells["patient_id"].isin(cells["patient_id"][is_open].unique())]
    # With bare dates, short stays elsewhere can share the start of the stay that follows them.
    start = row_keys(cells, ["patient_id", "start"])
    one_place = (
        pd.Series(row_keys(cells, PLACE), cells.index).groupby(start).transform("nunique") == 1
    )
    ends = cells["end"].where(one_place | (cells["end"] > cells["start"]))
    same = row_keys(cells, ["patient_id", "start", "ward_id"])
    end = cells["end"].fillna(ends.groupby(same).transform("max"))
    stays.count(
        end.count() - cells["end"].count(), "open, and closed by another row for the same stay"
    )
    stays.cells["end"] = stays.cells["end"].fillna(end)


def close_at_readmission(stays: Table) -> None:
    """Within an admission, a later stay may be a trip to theatre, after which the first goes on."""
    cells = stays.cells.dropna(subset="admission_id")
    admitted = cells.groupby(["patient_id", "admission_id"], as_index=False)["start"].min()
    waiting = cells[cells["end"].isna()].reset_index(names="row")
    later = waiting.merge(admitted, on="patient_id", suffixes=("", "_next"))
    later = later[
        (later["start_next"] > later["start"])
        & (later["admission_id_next"] != later["admission_id"])
    ]
    readmitted = later.groupby("row")["start_next"].min()
    stays.count(len(readmitted), "open, and closed at the patient's next admission")
    stays.cells["end"] = stays.cells["end"].fillna(readmitted)
