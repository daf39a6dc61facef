"""Calibration slope and intercept: one small logistic regression per resample, all at once."""

import numpy as np

from stm.evaluation.metrics import clipped

_TOLERANCE = 1e-3  # Newton's error after a step of this size is about its square
_BOLD_STEPS = 20
_MAX_STEPS = 200


def log_odds(risk: np.ndarray) -> np.ndarray:
    risk = clipped(risk)
    return np.log(risk) - np.log1p(-risk)


def condense(values: np.ndarray, limit: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At most `limit` knots, each value's knot below, and its share for the next knot up.

    Sharing a row between two knots keeps its weight and its mean, so a regression on the knots
    costs the same for any number of rows. With few distinct values nothing is approximated.
    """
    knots = np.unique(values)
    if limit is not None and len(knots) > limit:
        # Half follow the bulk of the rows, half cover the tails.
        bulk = knots[np.linspace(0, len(knots) - 1, limit // 2).astype(int)]
        knots = np.union1d(bulk, np.linspace(knots[0], knots[-1], limit // 2))
    below = np.searchsorted(knots, values, side="right") - 1
    gap = np.diff(knots, append=np.inf)
    return knots, below, (values - knots[below]) / gap[below]


def calibration(
    logit: np.ndarray, label: np.ndarray, weight: np.ndarray, overlap: np.ndarray
) -> dict[str, np.ndarray]:
    """The slope of `label` on `logit`, and the intercept when that slope is held at one.

    `weight` is (knots, weightings). `overlap` marks the weightings in which some pair is ranked
    rightly and some pair wrongly; elsewhere the slope has no finite estimate.
    """
    slope, intercept = np.full((2, weight.shape[1]), np.nan)
    both = (label @ weight > 0) & ((1 - label) @ weight > 0)
    if both.any():
        level = np.ones((1, len(logit)))
        intercept[both] = _regress(level, logit, label, weight[:, both])[:, 0]
    if overlap.any() and np.ptp(logit) > 0:
        spread = logit.std()
        design = np.stack([np.ones_like(logit), (logit - logit.mean()) / spread])
        fitted = _regress(design, np.zeros_like(logit), label, weight[:, overlap])
        slope[overlap] = fitted[:, 1] / spread
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def _regress(
    design: np.ndarray, offset: np.ndarray, label: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Logistic coefficients (weightings, terms), and NaN where they do not settle."""
    terms, weightings = len(design), weight.shape[1]
    coefficients = np.zeros((weightings, terms))
    if weightings > 1:
        pooled = weight.mean(axis=1, keepdims=True)
        coefficients += np.nan_to_num(_regress(design, offset, label, pooled))
    weight = np.ascontiguousarray(weight.T, dtype=np.float64)
    products = (design[:, None] * design).reshape(terms * terms, -1).T
    observed = weight @ (design * label).T
    active = np.arange(weightings)
    for taken in range(_MAX_STEPS):
        risk = -coefficients[active] @ design
        risk -= offset
        with np.errstate(over="ignore"):
            np.exp(risk, out=risk)
        risk += 1
        np.reciprocal(risk, out=risk)
        expected = weight * risk
        gradient = observed[active] - expected @ design.T
        expected *= 1 - risk
        curvature = expected @ products
        step = _solve(curvature, gradient)
        # The logistic loss flattens exponentially, so a long Newton step overshoots. Its length
        # is the typical change in log-odds among the knots that are not yet saturated.
        size = np.sqrt(np.abs(np.einsum("wt,wt->w", step, gradient)) / (curvature[:, 0] + 1e-12))
        if taken > _BOLD_STEPS:
            # One risk of nearly 0 or 1 can send the fit round in circles: count every knot.
            size = np.abs(step @ design).max(axis=1)
        damping = np.log1p(size) / np.maximum(size, 1e-300)
        coefficients[active] += step * np.where(size > 0.1, damping, 1)[:, None]
        moving = size > _TOLERANCE
        if not moving.any():
            return coefficients
        if not moving.all():
            active, weight = active[moving], weight[moving]
    coefficients[active] = np.nan
    return coefficients


def _solve(curvature: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Cramer's rule for one or two terms: LAPACK's cost per matrix would dominate."""
    if gradient.shape[1] == 1:
        return gradient / (curvature + 1e-12)
    (a, b, _, d), (first, second) = curvature.T, gradient.T
    step = np.stack([d * first - b * second, a * second - b * first], axis=1)
    return step / np.maximum(a * d - b * b, 1e-24)[:, None]
