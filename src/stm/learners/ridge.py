"""Logistic regression on top of given log-odds, which scikit-learn has no argument for."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from stm.arrays import Floats

_BLOCK = 10_000
_MOST_STEPS = 30
_TOLERANCE = 1e-5
_BEYOND_DOUBT = 14.0
"""A score statistic that chance reaches about once in 5,000 columns."""


class OffsetRidge:
    """Fits `logit = offset + design @ weights`, with a normal prior around 0 on each weight."""

    def __init__(self, design: Floats, offset: Floats, labels: Floats) -> None:
        self._design, self._offset, self._labels = design, offset, labels
        risk = expit(offset)
        # One curvature serves every step and every prior. Its floor keeps the steps short enough
        # where the offset is confidently wrong.
        weight = np.maximum(risk * (1 - risk), 0.1)
        self._curvature = np.zeros((design.shape[1], design.shape[1]))
        for start in range(0, len(design), _BLOCK):
            rows = slice(start, start + _BLOCK)
            self._curvature += (design[rows].T * weight[rows]) @ design[rows]

    def widened(self, spreads: Floats, free: NDArray[np.bool_]) -> Floats:
        """`spreads`, but wider for any `free` column that the offset is wrong about beyond doubt.

        This gives the prior heavy tails: a cohort is mostly like the simulations, and where it is
        not, it can be very unlike them.
        """
        risk = expit(self._offset)
        information = np.einsum("i,ij,ij->j", risk * (1 - risk), self._design, self._design) + 1
        evidence = ((self._labels - risk) @ self._design) ** 2 / information
        return np.sqrt(spreads**2 + free * np.maximum(evidence - _BEYOND_DOUBT, 0) / information)

    def solve(self, spreads: Floats) -> Floats:
        """`[priors, columns]` weights, for `[priors, columns]` standard deviations."""
        scaled = self._curvature * spreads[:, :, None] * spreads[:, None, :]
        inverse = np.linalg.inv(scaled + np.eye(spreads.shape[1]))
        units = np.zeros_like(spreads)
        for _ in range(_MOST_STEPS):
            error = expit(self._offset + (units * spreads) @ self._design.T) - self._labels
            gradient = (error @ self._design) * spreads + units
            step = np.einsum("pij,pj->pi", inverse, gradient)
            # The true curvature is at most 2.5 times that assumed, so these steps cannot diverge.
            units -= 0.75 * step
            if np.abs(step).max(initial=0) < _TOLERANCE:
                break
        return units * spreads
