"""Which targets an explanation is worked out on, and by which fitted model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.cohort.time_rule import date_text, parse_day
from stm.data.targets.folds import split_kind
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.output import read_csv
from stm.study.drift import holds_training_rows
from stm.study.model_folder import load_model
from stm.study.predictor import Predictor

MAX_SCORED = 4000
MAX_FOLDS = 10
MAX_HISTORY = 8000
"""Earlier targets that a network replays to fill its memory. Features still see all the past."""
LEAST_LATER = 30

Basis = Literal["folds", "later", "unseen", "training"]
Parts = list[tuple[Predictor, Ints]]


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Attributes:
    parts: each fitted model, with the positions in `task.rows` that it answers for.
    basis: the test rows of folds, targets later than the training data, data that the model
        has not seen, or, for want of those, its training rows.
    available: how many targets there were before the limits on cost.
    """

    task: Task
    parts: Parts
    basis: Basis
    available: int
    history_cut: bool = False

    @property
    def rows(self) -> Ints:
        return np.concatenate([rows for _, rows in self.parts])

    @property
    def labels(self) -> Floats:
        return self.task.rows["label"].to_numpy()[self.rows]

    def risks(self, task: Task) -> Floats:
        """For `rows`, from this task or a copy of it with other features."""
        model = self.parts[0][0].model
        model.learner.view(task, model.spec.params)
        # What a learner builds from the features must not outlive one shuffle of them.
        task = task.replacing([])
        return np.concatenate(
            [predictor.risks(task, rows, follow=False) for predictor, rows in self.parts]
        )


def choose_rows(
    task: Task, predictor: Predictor, run: Path | None = None, model: Any = None
) -> ScoredRows:
    """Targets that their model was not trained on, if there are any. `run` is its folder."""
    rows, training = _learnt(task, predictor, task.labelled), predictor.training
    if not len(rows):
        raise InputError(
            "These data hold no result of a kind that the model predicts, so there is nothing to "
            "measure importance against. For a patient's paths alone, leave out run=."
        )
    familiar = holds_training_rows(training, task)
    folds = [] if run is None else _tested(task, run, familiar)
    loaded = [
        (load_model(folder, model, predictor.model.learner.device), tested)
        for folder, tested in folds[-MAX_FOLDS:]
    ]
    parts = [(fitted, _learnt(task, fitted, tested)) for fitted, tested in loaded]
    if any(len(tested) for _, tested in parts):
        return _bounded(task, parts, "folds", sum(len(tested) for _, tested in folds))
    basis: Basis = "training" if familiar else "unseen"
    if familiar and split_kind(task) == "time":
        later = rows[task.rows["day"].to_numpy()[rows] > parse_day(training["last_day"], "day")]
        if len(later) >= LEAST_LATER:
            basis, rows = "later", later
    return _bounded(task, [(predictor, rows)], basis, len(rows))


def _learnt(task: Task, predictor: Predictor, rows: Ints) -> Ints:
    return rows[predictor.model.knows(task, rows)]


def _tested(task: Task, run: Path, familiar: bool) -> list[tuple[Path, Ints]]:
    """Each fold of a run (or the one fold named) with its test rows, if these are its data."""
    folders = sorted(run.glob("folds/[0-9]*"), key=lambda path: (len(path.name), path.name))
    if (run / "fold.json").exists():
        folders = [run]
    targets = task.rows.iloc[task.labelled]
    found, days = [], set()
    for folder in folders:
        tested = read_csv(folder / "predictions.csv")
        days.update(tested["time"])
        if len(rows := task.labelled[targets["target_id"].isin(tested["target_id"])]):
            found.append((folder, rows))
    # An extract of the training cohort, such as one ward, has other weekly counts but the same ids.
    on_test_days = pd.Series(date_text(targets["day"])).isin(days).sum()
    return found if familiar or 2 * sum(len(rows) for _, rows in found) > on_test_days else []


def _bounded(task: Task, parts: Parts, basis: Basis, available: int) -> ScoredRows:
    """The latest rows, in a task cut down to them and to the targets just before."""
    latest = np.sort(np.concatenate([rows for _, rows in parts]))[-MAX_SCORED:]
    day = task.rows["day"].to_numpy()
    first = day[max(latest[0] - MAX_HISTORY, 0) :].min()
    kept = np.flatnonzero((day >= first) & (day <= day[latest].max()))
    short = task.changed(rows=task.rows.iloc[kept].reset_index(drop=True))
    parts = [(fitted, np.searchsorted(kept, rows[rows >= latest[0]])) for fitted, rows in parts]
    parts = [(fitted, rows) for fitted, rows in parts if len(rows)]
    return ScoredRows(short, parts, basis, available, bool(kept[0]))
