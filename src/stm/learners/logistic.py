"""The reference logistic regression, built as a skilled rival would build it for few positives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from stm.arrays import Ints
from stm.data.features.encoder import Encoder
from stm.data.features.history import RESULTS, STAY
from stm.data.targets.task import Task
from stm.learners.learner import Trial, Validation
from stm.learners.tabular import TabularLearner, Training

_USUAL_C = 0.03
_GATES = ("all", "patient", "surface", "not positive")


@dataclass(frozen=True)
class Crossed(Encoder):
    """Standardised terms, each an encoded column among the rows that pass one of `_GATES`.

    Attributes:
        terms: the position of the column and of the gate, and the term's mean and spread.
    """

    terms: list[tuple[int, int, float, float]] = field(default_factory=list)

    @property
    def sources(self) -> list[int]:
        return [term[0] for term in self.terms]

    def transform(self, features: pd.DataFrame) -> NDArray[np.float32]:
        source, gate, mean, spread = np.array(self.terms, np.float32).reshape(-1, 4).T
        x = super().transform(features)[:, source.astype(int)]
        x *= _gates(features)[:, gate.astype(int)]
        x -= mean
        x /= spread
        return x


class LogisticLearner(TabularLearner):
    """One fit for all node types, so that they share what they can, with a copy of each feature
    for each type. Exposures and the user's columns also have a copy for subjects whose last result
    is not positive, since they bear on acquiring and not on staying positive."""

    part_names = ("all",)
    encoding = Crossed

    def __init__(self, device: str = "cpu") -> None:
        super().__init__(LogisticRegression, device)

    def validate(self, data: Training, trials: Sequence[Trial]) -> list[Validation]:
        # A few weeks' noise must not be enough to choose an extreme penalty.
        return [
            replace(each, penalty=np.log(each.trial.params.get("C", _USUAL_C) / _USUAL_C) ** 2 / 2)
            for each in super().validate(data, trials)
        ]

    def _encoder(self, task: Task, features: pd.DataFrame, owners: Ints) -> Encoder:
        encoder, gates, terms = Encoder.fit(features, owners), _gates(features), []
        varies = [not gates[:, k].all() for k in range(len(_GATES))]
        by_type = [1, 2] if varies[1] and varies[2] else []
        for k, (column, x) in enumerate(
            zip(encoder.origins, encoder.transform(features).T, strict=True)
        ):
            exposure = varies[3] and task.groups.get(column, RESULTS) not in (RESULTS, STAY)
            for gate in (0, *by_type, *[3] * exposure):
                values = x * gates[:, gate]
                if (spread := float(values.std())) > 0:
                    terms.append(
                        (k, gate, round(float(values.mean()), 2), round(max(spread, 0.2), 2))
                    )
        return Crossed(**vars(encoder), terms=terms)


def _gates(features: pd.DataFrame) -> Any:
    always = np.ones(len(features), bool)
    patient = (features["subject"] == "patient").to_numpy() if "subject" in features else always
    clear = (
        (features["last_result_positive"] == 0).to_numpy()
        if "last_result_positive" in features
        else always
    )
    return np.c_[always, patient, ~patient, clear]
