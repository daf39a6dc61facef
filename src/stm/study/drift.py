"""What a model's training data were like, and how new data differ."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from stm.data.cohort.time_rule import NEVER, Ints, date_text
from stm.data.tasks.folds import Fold
from stm.data.tasks.task import Task
from stm.data.views.encoder import Encoder, as_numbers, as_text
from stm.data.views.feature_table import feature_table
from stm.data.views.subject_features import coordinates, users_columns

TRAINING_KEYS = {
    "data_options",
    "rows",
    "weeks",
    "last_day",
    "stays",
    "columns",
    "ranges",
    "categories",
}
_UNUSUAL_SHARE = 0.1


def _users_columns(task: Task, rows: Ints) -> pd.DataFrame:
    if task.settings.target.unit == "swab":
        asked = task.rows.iloc[rows]
        return pd.DataFrame(users_columns(task.record, coordinates(task.record, asked), asked))
    return task.view(feature_table).filter(regex=r"^\w+\.").iloc[rows]


def describe_training(task: Task, fold: Fold) -> dict[str, Any]:
    """Holds no ids, and no one's own values: ranges are the 1st to the 99th percentile."""
    rows, columns = task.rows.iloc[fold.train], _users_columns(task, fold.train)
    encoder = Encoder.fit(columns)
    occasions = rows[["condition", "cleaning"]].fillna("").value_counts().sort_index()
    routine = occasions[occasions.index.get_level_values(0) == "routine"]
    usual = (routine if len(routine) else occasions).idxmax() if len(occasions) else ("", "")
    return {
        "data_options": asdict(task.cohort.options),
        "condition": usual[0] or None,
        "cleaning": usual[1] or None,
        "rows": len(rows),
        "positives": int(rows["label"].sum()),
        "last_day": date_text(rows["day"].max()) if len(rows) else None,
        "known_by": None if fold.start == NEVER else date_text(fold.start),
        "weeks": _weekly_counts(rows),
        "stays": bool((rows["stay"] >= 0).any()),
        "columns": [name for name in columns if columns[name].notna().any()],
        "ranges": {
            name: np.nanquantile(as_numbers(columns[name]), (0.01, 0.99)).tolist()
            for name in encoder.numbers
        },
        "categories": encoder.categories,
    }


def _weekly_counts(rows: pd.DataFrame) -> dict[str, list[int]]:
    counts = rows["label"].astype(int).groupby(rows["day"] // 7).agg(["size", "sum"])
    return {str(week): [int(size), int(positives)] for week, size, positives in counts.itertuples()}


def shares_weeks(training: dict[str, Any], task: Task) -> bool:
    return not _weekly_counts(task.rows.iloc[task.labelled]).keys().isdisjoint(training["weeks"])


def holds_training_rows(training: dict[str, Any], task: Task) -> bool:
    """Whether the task looks like the cohort trained on: the same counts in many of its weeks."""
    weeks, own = training.get("weeks", {}), _weekly_counts(task.rows.iloc[task.labelled])
    matches = [weeks[week] == counts for week, counts in own.items() if week in weeks]
    return bool(matches) and bool(np.mean(matches) >= 1 / 3)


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
            usual = f"outside the usual range in training, {low:.4g} to {high:.4g}"
        elif training["categories"].get(name):
            share = 1 - as_text(values).isin(training["categories"][name]).mean()
            usual = "categories that were rare or absent in training"
        else:
            continue
        # On a small ward, one or two unusual patients are no sign of a change.
        if share > _UNUSUAL_SHARE and (share * len(values) > 2.5 or share > 0.5):
            notes.append(f"{share:.0%} of the values of {name} are {usual}.")
    return notes
