"""The model of hidden carriage as a learner. It has nothing to fit, since it learns as it goes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.targets.features import feature_table
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.errors import unknown
from stm.learners.learner import Learner, Trial, Validation
from stm.transmission.features import LOGIT


class TransmissionLearner(Learner[tuple[Task, Fold], bool]):
    needs_labels: bool = False

    def view(self, task: Task, params: Mapping[str, Any]) -> pd.DataFrame:
        for name in params:
            raise unknown("parameter of transmission", name, ())
        return task.view(feature_table, ("carriage",))

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> tuple[Task, Fold]:
        return task, fold

    def validate(self, data: tuple[Task, Fold], trials: Sequence[Trial]) -> list[Validation]:
        return [
            Validation(self.predict(True, data[0], data[1].validated), trial) for trial in trials
        ]

    def fit(self, data: tuple[Task, Fold], trial: Trial) -> tuple[bool, int]:
        return True, 0

    def predict(self, state: bool, task: Task, rows: Ints) -> Floats:
        return self.view(task, {})[LOGIT].to_numpy(np.float64)[rows]

    def unfitted(self, params: Mapping[str, Any]) -> bool:
        return True

    def save(self, state: bool, folder: Path) -> None:
        pass

    def load(self, folder: Path) -> bool:
        return True
