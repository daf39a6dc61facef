"""The rule that every model has to beat: a subject is as its last known result was."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.learners.class_weights import log_odds_of
from stm.learners.learner import Learner, Trial, Validation
from stm.output import read_json, write_json


def last_positive(task: Task) -> pd.DataFrame:
    entity, day = task.rows["entity"].to_numpy(), task.rows["day"].to_numpy()
    return pd.DataFrame({"last_positive": task.record.results.known(entity, day).last_positive})


def _last(task: Task, rows: Ints) -> Ints:
    return task.view(last_positive)["last_positive"].to_numpy(np.int64)[rows]


class LastResultLearner(Learner[tuple[Task, Fold], list[float]]):
    """Two risks, from the training rows: one after a positive, and one for everyone else."""

    follows_results = False

    def view(self, task: Task, params: Mapping[str, Any]) -> object:
        return task.view(last_positive)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> tuple[Task, Fold]:
        return task, fold

    def validate(self, data: tuple[Task, Fold], trials: Sequence[Trial]) -> list[Validation]:
        task, fold = data
        parts = [
            self.predict(_rates(task, split.train), task, split.validate) for split in fold.inner
        ]
        return [Validation(np.concatenate(parts), trial) for trial in trials]

    def fit(self, data: tuple[Task, Fold], trial: Trial) -> tuple[list[float], int]:
        return _rates(data[0], data[1].train), 0

    def predict(self, state: list[float], task: Task, rows: Ints) -> Floats:
        return np.array(state)[_last(task, rows)]

    def save(self, state: list[float], folder: Path) -> None:
        write_json(state, folder / "log_odds.json")

    def load(self, folder: Path) -> list[float]:
        return read_json(folder / "log_odds.json")


def _rates(task: Task, train: Ints) -> list[float]:
    last = _last(task, train)
    others = log_odds_of(task, train[last == 0])
    # A few carriers who happened to clear must not turn the rule on its head.
    return [others, max(log_odds_of(task, train[last == 1]), others + 0.1)]
