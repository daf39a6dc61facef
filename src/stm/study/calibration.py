"""From a model's log-odds to risks and decisions, fitted on the inner folds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from stm.arrays import Floats

DIGITS = 8
# Prior spreads of the slope around 1 and of the intercept around 0. Each fold is calibrated by
# itself, so a calibration that follows a few weeks' noise blurs the ranking of the pooled risks.
_TRUSTING, _DOUBTING = np.array([0.08, 0.06]), np.array([0.5, 1.0])
_EVIDENCE = 5.0
"""The total log loss that the wider prior must save for the model to count as miscalibrated."""


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5

    def risk(self, logits: Floats) -> Floats:
        return expit(self.slope * logits + self.intercept).round(DIGITS)


def calibrate(
    logits: Floats,
    labels: Floats,
    prevalence: float,
    slope: bool = True,
    level: bool = True,
    weights: Floats | None = None,
) -> Calibration:
    """Platt scaling, drawn towards leaving the model as it is.

    The threshold is the mean risk on the inner folds. For calibrated risks that is the one that
    maximises balanced accuracy, and it is far steadier than searching a few rows for the maximum.

    Args:
        slope, level: whether clear miscalibration may move each far.
    """
    from scipy.optimize import minimize

    if not len(logits):
        return Calibration(threshold=prevalence)
    weights = np.ones(len(logits)) if weights is None else weights
    centre = np.average(logits, weights=weights)
    design = np.c_[logits - centre, np.ones(len(logits))]

    def loss(change: Floats, spread: Floats) -> tuple[float, Floats]:
        z = logits + design @ change
        value = weights @ (np.logaddexp(0, z) - labels * z) + ((change / spread) ** 2).sum() / 2
        return value, (weights * (expit(z) - labels)) @ design + change / spread**2

    trusting, doubting = (
        minimize(loss, np.zeros(2), (spread,), jac=True, bounds=[(-0.95, None), (None, None)])
        for spread in (_TRUSTING, np.where([slope, level], _DOUBTING, _TRUSTING))
    )
    stretch, shift = doubting.x if doubting.fun < trusting.fun - _EVIDENCE else trusting.x
    line = Calibration(float(1 + stretch), float(shift - stretch * centre))
    return replace(line, threshold=float(np.average(line.risk(logits), weights=weights)))
