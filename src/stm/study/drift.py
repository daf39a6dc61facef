"""What a model's training data were like, and how new data differ."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.time_rule import NEVER, date_text
from stm.data.features.encoder import Encoder, as_numbers, as_text, folded
from stm.data.privacy import LEAST_PATIENTS, grid_for, rounded
from stm.data.targets.features import feature_table
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task

_UNUSUAL_SHARE = 0.1


def _users_columns(task: Task, rows: Ints) -> pd.DataFrame:
    return task.view(feature_table, ("own_columns",)).iloc[rows]


def describe_training(task: Task, fold: Fold) -> dict[str, Any]:
    """Holds nothing that belongs to fewer than five patients."""
    cohort, columns = task.cohort, _users_columns(task, fold.train)
    rows = task.rows.iloc[fold.train].assign(owner=task.owners[fold.train])
    encoder = Encoder.fit(columns, rows["owner"].to_numpy())
    occasions = (
        rows[["condition", "cleaning", "owner"]]
        .fillna("")
        .groupby(["condition", "cleaning"])["owner"]
    )
    occasions = occasions.size()[occasions.nunique() >= LEAST_PATIENTS]
    routine = occasions[occasions.index.get_level_values(0) == "routine"]
    usual = (routine if len(routine) else occasions).idxmax() if len(occasions) else ("", "")
    *others, weeks = _weeks_by_cohort(task, fold) or [{}]
    return {
        "data_options": asdict(cohort.options),
        "conventions": cohort.conventions,
        "screens": cohort.screens,
        "passed_over": sorted(
            {c for source in cohort.sources.values() for c in source.passed_over}
        ),
        "condition": usual[0] or None,
        "cleaning": usual[1] or None,
        "rows": len(rows),
        "positives": int(rows["label"].sum()),
        "last_day": date_text(rows["day"].max()) if len(rows) else None,
        "known_by": None if fold.start == NEVER else date_text(fold.start),
        "weeks": weeks,
        "weeks_of_other_cohorts": others,
        "stays": bool((rows["stay"] >= 0).any()),
        "columns": [name for name in columns if columns[name].notna().any()],
        "ranges": {
            name: _usual_range(columns[name], spread)
            for name, (_, spread) in encoder.numbers.items()
        },
        "categories": encoder.categories,
    }


def _weeks_by_cohort(task: Task, fold: Fold) -> list[dict[str, list[int]]]:
    """Of all the targets known then, so that a model trained on some still knows its cohorts."""
    starts = np.cumsum([len(part.rows) for part in task.parts[:-1]])
    cohort = np.searchsorted(starts, np.arange(len(task.rows)), side="right")
    rows = task.rows[["day", "label"]].assign(owner=task.owners, cohort=cohort)
    known = rows["label"].notna() & (task.rows["known_day"] <= fold.start)
    trained_on = rows[known & np.isin(cohort, cohort[fold.train])]
    return [_counts_by_span(own) for _, own in trained_on.groupby("cohort")]


def _usual_range(column: pd.Series, spread: float) -> list[float]:
    """The 1st to the 99th percentile, widened to round numbers."""
    step = 2 * grid_for(spread)
    low, high = np.nanquantile(as_numbers(column), (0.01, 0.99)) / step
    return [rounded(np.floor(low) * step, step), rounded(np.ceil(high) * step, step)]


def _counts_by_span(rows: pd.DataFrame) -> dict[str, list[int]]:
    """Targets and positives by `FIRST..LAST` week, in spans of at least five subjects."""
    spans, first = {}, None
    seen: set[int] = set()
    for week, owners in rows["owner"].groupby(rows["day"] // 7).unique().items():
        first = week if first is None else first
        seen.update(owners)
        if len(seen) >= LEAST_PATIENTS:
            spans[f"{first}..{week}"], first, seen = [0, 0], None, set()
    return _counts(rows, spans)


def _weeks_of(span: str) -> tuple[int, int]:
    first, last = span.split("..")
    return int(first), int(last)


def _counts(rows: pd.DataFrame, spans: Iterable[str]) -> dict[str, list[int]]:
    """For those of the spans that hold any row."""
    weekly = rows["label"].groupby(rows["day"] // 7).agg(["size", "sum"]).astype(int)
    counts = {span: weekly.loc[slice(*_weeks_of(span))].sum().tolist() for span in spans}
    return {span: count for span, count in counts.items() if count[0]}


def _each_cohorts_weeks(training: dict[str, Any]) -> list[dict[str, list[int]]]:
    return [training["weeks"], *training.get("weeks_of_other_cohorts", ())] if training else []


def shares_weeks(training: dict[str, Any], task: Task) -> bool:
    rows = task.rows.iloc[task.labelled]
    return any(_counts(rows, weeks) for weeks in _each_cohorts_weeks(training))


def holds_training_rows(training: dict[str, Any], task: Task) -> bool:
    """Whether the task looks like a cohort trained on: the same counts in many of its weeks."""
    rows, last_day = task.rows.iloc[task.labelled], training.get("last_day")

    def matches(weeks: dict[str, list[int]]) -> bool:
        if not weeks:  # Too few subjects to keep counts of, so only the dates can tell.
            return bool(last_day) and date_text(task.rows["day"].min()) <= last_day
        own = _counts(rows, weeks)
        return bool(own) and bool(np.mean([weeks[span] == own[span] for span in own]) >= 1 / 3)

    return any(map(matches, _each_cohorts_weeks(training)))


def first_training_day(training: dict[str, Any]) -> int | None:
    """To within a week."""
    return min((7 * _weeks_of(span)[0] for span in training.get("weeks", ())), default=None)


def differences(training: dict[str, Any], task: Task, rows: Ints) -> list[str]:
    """Sentences on how the features of `rows` differ from those that the model was trained on."""
    if not training:
        return []
    columns, notes = _users_columns(task, rows), []
    if lacking := [name for name in training["columns"] if name not in columns]:
        notes.append(
            f"The model was trained with {', '.join(lacking)}, which these data lack; "
            "typical values stand in."
        )
    if extra := [
        name for name in columns if name not in training["columns"] and columns[name].notna().any()
    ]:
        notes.append(f"The model was not trained with {', '.join(extra)}, and ignores them.")
    if training["stays"] and task.cohort.stays.empty:
        notes.append("The model was trained with stays, which these data lack.")
    for name, column in columns.items():
        values = column.dropna()
        if values.empty:
            continue
        if name in training["ranges"]:
            low, high = training["ranges"][name]
            numbers = as_numbers(values)
            share = 1 - np.mean((numbers >= low) & (numbers <= high))
            usual = "outside the usual range in training"
        elif training["categories"].get(name):
            share = (
                1
                - folded(as_text(values))
                .isin(folded(pd.Series(training["categories"][name])))
                .mean()
            )
            usual = "categories that were rare or absent in training"
        else:
            continue
        # On a small ward, one or two unusual patients are no sign of a change.
        if share > _UNUSUAL_SHARE and (share * len(values) > 2.5 or share > 0.5):
            notes.append(f"{share:.0%} of the values of {name} are {usual}.")
    return notes
