"""Ridge logistic regression for many priors at once, and on top of given log-odds.

scikit-learn has no argument for either. Nearly all of a Newton step's cost is its curvature, so
here one serves every prior, as the preconditioner of conjugate gradients.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stm.arrays import Floats

_BLOCK = 4096
_MOST_STEPS = 200
_TOLERANCE = 1e-9
"""The mean log loss that a further step may be expected to save."""
_STALE = 0.25
"""By what share the rows' variances may have changed before the curvature is worked out again."""
_BEYOND_DOUBT = 14.0
"""A score statistic that chance reaches about once in 5,000 columns."""


class OffsetRidge:
    """Fits `logit = offset + design @ weights`, with a normal prior around 0 on each weight.

    Args:
        counts: what each row counts for. A 0 leaves it out, and spares a copy of the design.
    """

    def __init__(
        self, design: NDArray[Any], offset: Floats, labels: Floats, counts: Floats | None = None
    ) -> None:
        counts = np.ones(len(labels)) if counts is None else counts
        used = np.flatnonzero(counts).max(initial=-1) + 1
        self._design = design[:used]
        self._offset, self._labels, self._counts = (
            each[:used].astype(design.dtype) for each in (offset, labels, counts)
        )
        self._start, self._variances = np.zeros(design.shape[1]), np.full(used, np.inf)
        self._curvature = np.zeros((design.shape[1], design.shape[1]))

    def widened(self, spreads: Floats, free: NDArray[np.bool_]) -> Floats:
        """`spreads`, but wider for any `free` column that the offset is wrong about beyond doubt.

        This gives the prior heavy tails: a cohort is mostly like the simulations, and where it is
        not, it can be very unlike them.
        """
        error, variance = self._slopes(self._offset)
        information = np.einsum("i,ij,ij->j", variance, self._design, self._design) + 1
        evidence = (error @ self._design) ** 2 / information
        return np.sqrt(spreads**2 + free * np.maximum(evidence - _BEYOND_DOUBT, 0) / information)

    def solve(self, spreads: Floats) -> Floats:
        """`[priors, columns]` weights, for `[priors, columns]` standard deviations."""
        units = np.divide(self._start, spreads, out=np.zeros(spreads.shape), where=spreads > 0)
        logits, inverse = self._offset + self._along(units * spreads), None
        for _ in range(_MOST_STEPS):
            error, variance = self._slopes(logits)
            gradient = (error @ self._design) * spreads + units
            if self._refresh(variance.mean(axis=0)) or inverse is None:
                scaled = self._curvature * spreads[:, :, None] * spreads[:, None, :]
                inverse = np.linalg.inv(scaled + np.eye(spreads.shape[1]))
                direction, before, gain_before = np.zeros_like(units), gradient, np.ones(len(units))
            newton = np.einsum("pij,pj->pi", inverse, gradient)
            gain = _dots(newton, gradient)
            if gain.max() <= _TOLERANCE * self._counts.sum():
                break
            turn = np.maximum(gain - _dots(newton, before), 0) / np.maximum(gain_before, 1e-300)
            direction, before, gain_before = turn[:, None] * direction - newton, gradient, gain
            change = self._along(direction * spreads)
            bend = _dots(variance * change, change) + _dots(direction, direction)
            length = -_dots(gradient, direction) / np.maximum(bend, 1e-300)
            # The logistic loss flattens exponentially, so a long Newton step would overshoot.
            reach = np.abs(change).max(axis=1, initial=0) * np.abs(length) / 4 + 1e-12
            length *= np.log1p(reach) / reach
            units += length[:, None] * direction
            logits += length[:, None].astype(logits.dtype) * change
        self._start = np.median(units * spreads, axis=0)
        return units * spreads

    def _along(self, weights: Floats) -> NDArray[Any]:
        return weights.astype(self._design.dtype) @ self._design.T

    def _slopes(self, logits: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each row's first and second derivative of the loss."""
        risk = 1 / (1 + np.exp(-logits.clip(-50, 50)))
        return self._counts * (risk - self._labels), self._counts * risk * (1 - risk)

    def _refresh(self, variances: NDArray[Any]) -> bool:
        if np.abs(variances - self._variances).sum() <= _STALE * variances.sum():
            return False
        self._variances, self._curvature = variances, np.zeros_like(self._curvature)
        for start in range(0, len(variances), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = self._design[rows] * np.sqrt(variances[rows, None])
            self._curvature += block.T @ block
        return True


def _dots(one: NDArray[Any], other: NDArray[Any]) -> Floats:
    return np.einsum("pi,pi->p", one, other).astype(np.float64)
