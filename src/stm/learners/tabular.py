"""Classic models: any scikit-learn classifier, fitted once for each node type."""

import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import has_fit_parameter

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.data.targets.features import feature_table
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.class_weights import log_odds
from stm.learners.learner import Learner, Trial, Validation
from stm.output import read_json, write_json

_LEAST_RISK = 1e-4
_ROWS = 20_000
"""Predicted at a time, which bounds the memory."""
_COEFFICIENTS = ("coef_", "intercept_", "classes_")


@dataclass(frozen=True, eq=False)
class Part:
    """One node type's training rows."""

    rows: Ints
    encoder: Encoder
    x: NDArray[np.float32]
    y: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Training:
    fold: Fold
    parts: dict[str, Part]
    cache: dict[Any, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A node type's estimator, or None if it had only one class; `prior` then stands in."""

    encoder: Encoder
    estimator: Any
    prior: float


class TabularLearner(Learner[Training, dict[str, Fitted]]):
    refusals: ClassVar[tuple[type[Exception], ...]] = (ValueError, TypeError)
    """What the estimator raises when it does not accept its parameters."""
    part_names: ClassVar[tuple[str, ...]] = NODE_TYPES[:2]
    encoding: ClassVar[type[Encoder]] = Encoder

    def __init__(self, estimator: Any, device: str = "cpu") -> None:
        super().__init__(device)
        self.estimator = estimator
        self._takes_seed = "random_state" in inspect.signature(estimator).parameters

    def view(self, task: Task, params: Mapping[str, Any]) -> pd.DataFrame:
        return task.view(feature_table, self.features)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Training:
        parts = {}
        for name in self.part_names:
            rows = fold.train[of_part(task, fold.train, name)]
            features = self.view(task, params).iloc[rows]
            encoder = self._encoder(task, features, task.owners[rows])
            labels = task.rows["label"].to_numpy()[rows]
            parts[name] = Part(
                rows, encoder, encoder.transform(features), labels, task.weights[rows]
            )
        return Training(fold, parts)

    def validate(self, data: Training, trials: Sequence[Trial]) -> list[Validation]:
        logits = [np.zeros((len(trials), len(split.validate))) for split in data.fold.inner]
        for split, out in zip(data.fold.inner, logits, strict=True):
            for part in data.parts.values():
                here = np.isin(split.validate, part.rows)
                if not here.any():
                    continue
                held = part.x[np.searchsorted(part.rows, split.validate[here])]
                train = np.isin(part.rows, split.train)
                for k, fitted in enumerate(self._fit_each(data, part, train, trials)):
                    out[k, here] = self.logits(fitted, held)
        return list(map(Validation, np.hstack(logits), trials))

    def fit(self, data: Training, trial: Trial) -> tuple[dict[str, Fitted], int]:
        return {
            name: next(self._fit_each(data, part, np.ones(len(part.y), bool), [trial]))
            for name, part in data.parts.items()
        }, 0

    def predict(self, state: dict[str, Fitted], task: Task, rows: Ints) -> Floats:
        logits = np.zeros(len(rows))
        for name, fitted in state.items():
            own = np.flatnonzero(of_part(task, rows, name))
            for here in (own[start : start + _ROWS] for start in range(0, len(own), _ROWS)):
                features = self.view(task, {}).iloc[rows[here]]
                logits[here] = self.logits(fitted, fitted.encoder.transform(features))
        return logits

    def logits(self, fitted: Fitted, x: NDArray[np.float32]) -> Floats:
        if fitted.estimator is None:
            return np.full(len(x), fitted.prior)
        if type(fitted.estimator) is LogisticRegression:
            # Its coefficients mean the same under any version of scikit-learn.
            risk = expit(x @ fitted.estimator.coef_[0] + fitted.estimator.intercept_[0])
        else:
            with sklearn.config_context(assume_finite=True):
                risk = fitted.estimator.predict_proba(x.astype(np.float64))[:, 1]
        risk = risk.clip(_LEAST_RISK, 1 - _LEAST_RISK)
        return np.log(risk / (1 - risk))

    def save(self, state: dict[str, Fitted], folder: Path) -> None:
        content = {}
        for name, fitted in state.items():
            has_estimator = fitted.estimator is not None
            content[name] = {
                "encoder": fitted.encoder.to_json(),
                "prior": fitted.prior,
                "fitted": has_estimator,
                "probe": self._probe(fitted).tolist(),
                "scikit-learn": sklearn.__version__,
            }
            if has_estimator:
                self._save_estimator(fitted.estimator, folder / name)
        write_json(content, folder / "tabular.json")

    def load(self, folder: Path) -> dict[str, Fitted]:
        content = read_json(folder / "tabular.json")
        return {name: self._load_part(content[name], folder / name) for name in self.part_names}

    def _load_part(self, saved: dict[str, Any], stem: Path) -> Fitted:
        estimator = self._load_estimator(stem) if saved["fitted"] else None
        fitted = Fitted(self.encoding.from_json(saved["encoder"]), estimator, saved["prior"])
        try:
            answers = self._probe(fitted)
        except (AttributeError, TypeError, KeyError):
            answers = np.array(np.nan)
        if not np.allclose(answers, saved.get("probe", answers), atol=1e-6):
            raise InputError(
                f"The model in {stem.parent} does not give the risks that it gave when it was "
                f"saved, under scikit-learn {saved.get('scikit-learn', 'of another version')}. "
                f"This is {sklearn.__version__}. Install that version, or train again."
            )
        return fitted

    def _probe(self, fitted: Fitted) -> Floats:
        """The log-odds of a few made-up rows, which show whether a saved estimator still works."""
        count = len(fitted.encoder.sources)
        return self.logits(
            fitted, np.sin(np.arange(8 * count, dtype=np.float32)).round(2).reshape(8, count)
        )

    def _encoder(self, task: Task, features: pd.DataFrame, owners: Ints) -> Encoder:
        return Encoder.fit(features, owners)

    def _fit_each(
        self, data: Training, part: Part, train: NDArray[np.bool_], trials: Sequence[Trial]
    ) -> Iterator[Fitted]:
        x, y, weights = part.x[train].astype(np.float64), part.y[train], part.weights[train]
        for trial in trials:
            yield Fitted(part.encoder, self._fit(x, y, weights, trial), log_odds(y, weights))

    def _fit(self, x: Floats, y: Floats, weights: Floats, trial: Trial) -> Any:
        estimator = None
        if 0 < y.sum() < len(y) and np.ptp(x, axis=0).any():
            seed = {"random_state": trial.seed % 2**31} if self._takes_seed else {}
            try:
                estimator = self._build({**seed, **trial.params}, len(y))
                with warnings.catch_warnings(), sklearn.config_context(assume_finite=True):
                    # A trial that has not converged is judged on the inner folds like any other.
                    warnings.simplefilter("ignore", ConvergenceWarning)
                    # One that takes no weights has its level mended by calibration.
                    weighted = np.ptp(weights) and has_fit_parameter(estimator, "sample_weight")
                    more = {"sample_weight": weights} if weighted else {}
                    estimator.fit(x, y.astype(int), **more)
            except self.refusals as error:
                raise InputError(
                    f"{self.estimator.__name__} cannot be fitted with {dict(trial.params)}: "
                    f"{error}\nChange the model.* options, or the model's config file."
                ) from error
        return estimator

    def _build(self, params: dict[str, Any], rows: int) -> Any:
        return self.estimator(**params)

    def _save_estimator(self, estimator: Any, stem: Path) -> None:
        if type(estimator) is LogisticRegression:
            weights = {name: getattr(estimator, name).tolist() for name in _COEFFICIENTS}
            return write_json(weights, stem.with_suffix(".json"))
        from skops.io import dump

        dump(estimator, stem.with_suffix(".skops"))

    def _load_estimator(self, stem: Path) -> Any:
        if self.estimator is LogisticRegression and stem.with_suffix(".json").exists():
            weights = read_json(stem.with_suffix(".json"))
            return logistic_regression(*(weights[name] for name in _COEFFICIENTS))
        from stm.learners.estimator_files import load_estimator

        estimator = load_estimator(stem.with_suffix(".skops"), self.estimator)
        if type(estimator) is not self.estimator:
            raise InputError(f"{stem}.skops does not hold a {self.estimator.__name__}.")
        return estimator


def logistic_regression(*coefficients: Any) -> LogisticRegression:
    """A fitted one, from its slopes, intercept and classes."""
    estimator = LogisticRegression()
    vars(estimator).update(zip(_COEFFICIENTS, map(np.array, coefficients), strict=True))
    return estimator


def of_part(task: Task, rows: Ints, name: str) -> NDArray[np.bool_]:
    """A part is one node type, or `all`."""
    return np.isin(NODE_TYPES, NODE_TYPES if name == "all" else name)[task.node_types[rows]]
