"""A fitted model, with all that it needs to give risks."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit

from stm.arrays import Floats, Ints
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.learners.class_weights import log_odds_of
from stm.learners.fitted import Fit, Model, fit
from stm.learners.spec import ModelSpec
from stm.settings import Settings
from stm.study.calibration import Calibration, calibrate
from stm.study.following import following, follows, recent_rows


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """What `stm.load_model` returns, and `stm.predict` takes in place of a run.

    Attributes:
        training: what the training data were like; see `stm.study.drift`.
    """

    name: str
    model: Model
    calibration: Calibration
    settings: Settings
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, fold: Fold, found: Fit) -> "Predictor":
        label, model = task.rows["label"].to_numpy(), found.model
        prevalence = float(expit(log_odds_of(task, fold.train)))
        # A level that follows the results must not also be frozen at that of a quiet spell. Models
        # that need no labels learn from the results as they come, and already give a swab's chance.
        learner = model.learner
        frozen = not (learner.follows_results and follows(task, task.settings))
        calibration = calibrate(
            found.inner_logits,
            label[fold.validated],
            prevalence,
            slope=frozen or learner.needs_labels,
            level=frozen,
            weights=task.weights[fold.validated],
        )
        if model.state is not None and (cutoff := learner.cutoff(model.state)) is not None:
            calibration = replace(calibration, threshold=float(calibration.risk(np.array(cutoff))))
        return cls(model.spec.name, model, calibration, task.settings)

    def risks(self, task: Task, rows: Ints, follow: bool = True) -> Floats:
        """The risks of `rows`.

        Args:
            follow: whether levels follow the task's results day by day, if the settings say so.
        """
        if not (
            follow
            and len(rows)
            and self.model.learner.follows_results
            and follows(task, self.settings)
        ):
            return self.calibration.risk(self.model.logits(task, rows))
        past = recent_rows(task, rows)
        past = past[self.model.knows(task, past)]
        both, position = np.unique(np.r_[rows, past], return_inverse=True)
        risk = self.calibration.risk(self.model.logits(task, both))[position]
        return following(task, rows, risk[: len(rows)], past, risk[len(rows) :])

    def __repr__(self) -> str:
        trained = (
            f"trained on {self.training['rows']:,} targets" if self.training else "not trained"
        )
        return f"Predictor({self.name}, {trained})"


def fit_predictor(task: Task, fold: Fold, spec: ModelSpec, device: str = "cpu") -> Predictor:
    """Tune, refit and calibrate one model on one fold's training rows."""
    return Predictor.of(task, fold, fit(task, fold, spec, device))
