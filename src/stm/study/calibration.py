"""From a model's log-odds to risks and decisions, fitted on the inner folds."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from stm.data.cohort.time_rule import Floats

DIGITS = 8
_PRIOR_SPREAD = np.array([0.25, 0.35])
"""Of the slope around 1 and the intercept around 0: a few weeks of swabs move them only a little."""


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5

    def risk(self, logits: Floats) -> Floats:
        return expit(self.slope * logits + self.intercept).round(DIGITS)


def calibrate(logits: Floats, labels: Floats, prevalence: float) -> Calibration:
    """Platt scaling, drawn towards leaving the model as it is.

    The threshold is the mean risk on the inner folds. For calibrated risks that is the one that
    maximises balanced accuracy, and it is far steadier than searching a few rows for the maximum.
    """
    if not len(logits):
        return Calibration(threshold=prevalence)
    centre = logits.mean()
    design = np.c_[logits - centre, np.ones(len(logits))]

    def loss(change: Floats) -> tuple[float, Floats]:
        z = logits + design @ change
        value = (np.logaddexp(0, z) - labels * z).sum() + ((change / _PRIOR_SPREAD) ** 2).sum() / 2
        return value, design.T @ (expit(z) - labels) + change / _PRIOR_SPREAD**2

    stretch, shift = minimize(loss, np.zeros(2), jac=True, bounds=[(-0.95, None), (None, None)]).x
    slope, intercept = float(1 + stretch), float(shift - stretch * centre)
    return Calibration(slope, intercept, float(Calibration(slope, intercept).risk(logits).mean()))
