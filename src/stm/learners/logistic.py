"""The reference logistic regression, built as a skilled rival would build it for few positives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from stm.arrays import Ints
from stm.data.features.encoder import Encoder
from stm.data.features.history import RESULTS, STAY
from stm.data.targets.task import Task
from stm.learners.class_weights import log_odds
from stm.learners.learner import Trial, Validation
from stm.learners.ridge import OffsetRidge
from stm.learners.tabular import Fitted, Part, TabularLearner, Training, logistic_regression

_USUAL_C = 0.03
_BLOCK = 2048
_FLAT_PRIOR = 1e3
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
        plain, gates = super().transform(features), _gates(features)
        # With a column of ones beyond its edge, which fitting takes for the intercept.
        x = np.ones((len(plain), len(source) + 1), np.float32)[:, :-1]
        for start in range(0, len(x), _BLOCK):
            rows = slice(start, start + _BLOCK)
            terms = plain[rows].take(source.astype(int), 1) * gates[rows].take(gate.astype(int), 1)
            np.divide(terms - mean, spread, out=x[rows])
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

    def _fit_each(
        self, data: Training, part: Part, train: NDArray[np.bool_], trials: Sequence[Trial]
    ) -> Iterator[Fitted]:
        """scikit-learn's own optimum, but for all the trials together."""
        labels = part.y[train]
        if not (all(map(_is_plain_ridge, trials)) and 0 < labels.sum() < len(labels)):
            return super()._fit_each(data, part, train, trials)
        prior, design = log_odds(labels, part.weights[train]), cast(Any, part.x.base)
        if (key := train.tobytes()) not in data.cache:
            offset = np.full(len(train), prior)
            data.cache[key] = OffsetRidge(design, offset, part.y, part.weights * train)
        spreads = np.sqrt([[trial.params["C"]] * design.shape[1] for trial in trials])
        spreads[:, -1] = _FLAT_PRIOR
        return (
            Fitted(part.encoder, logistic_regression([w[:-1]], [prior + w[-1]], [0, 1]), prior)
            for w in data.cache[key].solve(spreads)
        )

    def _encoder(self, task: Task, features: pd.DataFrame, owners: Ints) -> Encoder:
        encoder, gates, terms = Encoder.fit(features, owners), _gates(features), []
        varies = [not gates[:, k].all() for k in range(len(_GATES))]
        by_type = [1, 2] if varies[1] and varies[2] else []
        x, sums, squares = encoder.transform(features), 0.0, 0.0
        for start in range(0, len(x), _BLOCK):
            block, passed = (each[start : start + _BLOCK].astype(float) for each in (x, gates))
            sums, squares = sums + block.T @ passed, squares + (block**2).T @ passed
        means = np.divide(sums, len(x) or 1)
        spreads = np.sqrt(np.maximum(np.divide(squares, len(x) or 1) - means**2, 0))
        for k, column in enumerate(encoder.origins):
            exposure = varies[3] and task.groups.get(column, RESULTS) not in (RESULTS, STAY)
            for gate in (0, *by_type, *[3] * exposure):
                if (spread := float(spreads[k, gate])) > 1e-5:
                    mean = float(means[k, gate])
                    terms.append((k, gate, round(mean, 2), round(max(spread, 0.2), 2)))
        return Crossed(**vars(encoder), terms=terms)


def _is_plain_ridge(trial: Trial) -> bool:
    penalty = trial.params.get("C", 0)
    return trial.params == {"C": penalty, "solver": "newton-cholesky"} and 0 < penalty <= 30


def _gates(features: pd.DataFrame) -> Any:
    always = np.ones(len(features), bool)
    patient = (features["subject"] == "patient").to_numpy() if "subject" in features else always
    clear = (
        (features["last_result_positive"] == 0).to_numpy()
        if "last_result_positive" in features
        else always
    )
    return np.c_[always, patient, ~patient, clear]
