"""Who is on a screening list, who is selected, and one list from several screens."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.checks.finding import Finding, count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text, dates_of, day_of, known_day
from stm.data.record.export_day import LONGEST_SILENCE, export_day, list_day
from stm.data.record.results import AWAITED_DAYS
from stm.data.targets.build import build_screening_task
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.study.predictor import Predictor

SUBJECT = ["subject", "subject_id", "ward_id", "room_id", "bed_id"]
COLUMNS = [
    *("subject", "subject_id", "ward_id", "room_id", "risk", "known_positive", "reason"),
    *("screened_for", "bed_id", "rank", "selected", "last_swab", "swab_pending", "last_positive"),
]


@dataclass(frozen=True)
class Screening:
    """A screening list.

    Attributes:
        risks: a row for each subject, highest `risk` first, with its place, `rank`, `reason`, and
            whether it is `selected`.
        notes: how these data differ from the model's training data, and other cautions.
        findings: what `stm check` finds in these data.
        alerts: the wards on which more patients are turning positive than expected, as in
            `stm transmission`.
        screens: what is sought, where the data or the models say.
    """

    risks: pd.DataFrame
    as_of: str
    model: str
    notes: list[str]
    findings: list[Finding]
    alerts: pd.DataFrame
    screens: list[str]
    output_dir: Path | None = None

    def __repr__(self) -> str:
        selected = self.risks[self.risks["selected"]]
        top = selected[["subject_id", "ward_id", "risk", "reason"]].head().round(3).to_string()
        counts = f"{count(len(self.risks), 'subject')}, {count(len(self.notes), 'note')}"
        return f"Screening by {self.model} for {self.as_of}: {counts}\n{top}"


def screening_rows(
    cohort: Cohort, predictor: Predictor, day: int, all_known: bool = False
) -> tuple[Task, Ints]:
    """A task in which all that are present on `day` are swabbed as a matter of routine."""
    if day <= export_day(cohort) + LONGEST_SILENCE:
        condition, cleaning = (predictor.training.get(key) for key in ("condition", "cleaning"))
        task = build_screening_task(cohort, predictor.settings, day, condition, cleaning, all_known)
        rows = np.flatnonzero(task.rows["day"] == day)
        if len(rows):
            return task, rows
    first = np.r_[day_of(cohort.swabs["sampled_at"]) + 1, known_day(cohort.stays["start"])].min()
    raise InputError(
        f"No one and nothing that the model predicts for is known to be present at 00:00 on "
        f"{date_text(day)}. The data run from {date_text(first)} to "
        f"{date_text(list_day(cohort))}; choose as_of in that span."
    )


def risks_of(task: Task, rows: Ints, predictor: Predictor, all_known: bool) -> pd.DataFrame:
    """A row for each of `rows`, with a `reason` only where there is no risk."""
    targets, record = task.rows.iloc[rows], task.record
    eligible, day = targets["eligible"].to_numpy(), int(targets["day"].iloc[0])
    risk = np.full(len(rows), np.nan)
    if eligible.any():
        risk[eligible] = predictor.risks(task, rows[eligible])
    if not np.isfinite(risk[eligible]).all():
        raise InputError("The model is damaged: its risks are not numbers. Train it again.")

    # In an export, a swab may be dated on or after the list's day.
    swabs = record.swabs if all_known else record.swabs[record.swabs["day"] < day]
    late = targets["entity"].isin(swabs["entity"][(swabs["result"] == 1) & (swabs["day"] >= day)])
    taken = swabs[~swabs["culture"] & (swabs["day"] <= day)]
    awaited = taken[(taken["known"] > day) & (taken["day"] >= day - AWAITED_DAYS)]
    last = taken.groupby("entity")["day"].max().reindex(targets["entity"]).to_numpy()
    why = np.where(targets["stratum_known_carrier"], "has been positive", "has no result yet")
    kind = "forecasts first positives" if task.settings.target.horizon_days else "is of acquisition"
    reason = "not scored: " + pd.Series(why, targets.index, "str") + f", and the model {kind}"
    return targets[SUBJECT[:-1]].assign(
        bed_id=record.entities.names(targets["bed"].to_numpy()),
        risk=risk,
        known_positive=targets["known_positive"] | late,
        reason=reason.mask(eligible),
        last_swab=dates_of(last),
        swab_pending=targets["entity"].isin(awaited["entity"]),
        last_positive=record.results.known(
            targets["entity"].to_numpy(), targets["day"].to_numpy()
        ).last_positive
        | late,
    )


def is_due(risks: pd.DataFrame) -> pd.Series:
    return risks["risk"].notna() & ~risks["swab_pending"] & ~risks["last_positive"]


def one_list(screens: Sequence[pd.DataFrame], top: int) -> pd.DataFrame:
    """A row for each subject, highest risk first. Rank 1 is the highest of those who are due."""
    risks = screens[0].assign(due=is_due) if len(screens) == 1 else _joined(screens)
    risks = risks.sort_values("risk", ascending=False, kind="stable", ignore_index=True)
    due = risks.pop("due")
    risks["rank"] = due.cumsum().where(due).astype("Int64")
    risks["selected"] = due & (due.cumsum() <= top)
    return risks[[*COLUMNS, *risks.columns.drop(COLUMNS)]]


def _joined(screens: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The risk is that of any positive among the screens that are due, taken as independent. For a
    subject with none due, it is among them all."""
    rows = pd.concat(screens, ignore_index=True)
    rows["key"] = rows.groupby(SUBJECT, dropna=False).ngroup()
    # One visit takes all the swabs, so it waits for them all.
    rows["swab_pending"] = rows.groupby("key")["swab_pending"].transform("any")
    rows["due"] = is_due(rows)
    rows = rows.sort_values("risk", ascending=False, kind="stable")
    every = rows.groupby("key")
    counted = rows[rows["due"] | ~every["due"].transform("any")]
    first, own = counted.drop_duplicates("key").set_index("key"), counted.groupby("key")
    joined = first[[*SUBJECT, "due"]].assign(
        risk=1 - (1 - counted["risk"]).groupby(counted["key"]).prod(min_count=1),
        known_positive=every["known_positive"].any(),
        reason=first["screened_for"] + ": " + first["reason"],
        screened_for=own["screened_for"].agg(", ".join),
        last_swab=every["last_swab"].max(),
        swab_pending=own["swab_pending"].any(),
        last_positive=own["last_positive"].any(),
        positive_for=rows[rows["last_positive"]].groupby("key")["screened_for"].agg(", ".join),
    )
    each = rows.pivot_table("risk", "key", "screened_for", dropna=False).add_prefix("risk: ")
    return joined.join(each).sort_index()
