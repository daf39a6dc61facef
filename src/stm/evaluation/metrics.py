"""The metrics, as formulas over weighted counts.

Counts carry one column per weighting of the rows, so a point estimate and a thousand resamples
share one formula. A metric that is undefined is NaN.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from stm.arrays import sorted_order

SCREENED_PERCENT = (5, 10, 20)
RANKING = (
    "auroc",
    "auroc_within_folds",
    "average_precision",
    *(f"yield_top_{p}" for p in SCREENED_PERCENT),
)
LIST_YIELDS = tuple(f"list_yield_top_{p}" for p in SCREENED_PERCENT)
DECISION = (
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "f1",
    "macro_precision",
    "macro_recall",
    "macro_f1",
    "accuracy",
    "mcc",
)
CALIBRATION = ("calibration_slope", "calibration_intercept")
METRICS = (*RANKING, *LIST_YIELDS, *DECISION, "brier", "log_loss", *CALIBRATION, "coverage")

Weight = np.ndarray | float
"""What each row counts for."""

_EPSILON = np.finfo(np.float64).eps


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def clipped(risk: ArrayLike) -> np.ndarray:
    """Risks kept off 0 and 1, so that one confident mistake costs much but not infinitely."""
    return np.clip(np.asarray(risk, dtype=np.float64), _EPSILON, 1 - _EPSILON)


def surprise(label: ArrayLike, risk: ArrayLike) -> np.ndarray:
    """Each row's log loss."""
    risk = clipped(risk)
    return -np.log(np.where(np.asarray(label) == 1, risk, 1 - risk))


def running_total(counts: np.ndarray) -> np.ndarray:
    """`cumsum(axis=0)`, by whole rows at a time, which is several times faster."""
    if counts.shape[1] < 32:
        return counts.cumsum(axis=0)
    total, stride = counts.copy(), max(1, math.isqrt(len(counts)))
    for offset in range(1, stride):
        rows = total[offset::stride]
        rows += total[offset - 1 :: stride][: len(rows)]
    for start in range(stride, len(total), stride):
        total[start : start + stride] += total[start - 1]
    return total


@dataclass(frozen=True)
class Ranking:
    """Weights at each risk that a positive has, highest first, as (levels, weightings).

    Rows that share a risk share a level, so no metric depends on the order of ties.
    """

    positive: np.ndarray
    negative_above: np.ndarray
    negative_reached: np.ndarray  # above the level, or tied with it
    positives: np.ndarray
    negatives: np.ndarray

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The shares of positive-negative pairs that are ranked rightly and wrongly."""
        total = self.positives * self.negatives
        wrong, wrong_or_tied = (
            np.einsum("lw,lw->w", self.positive, negative, dtype=np.float64)
            for negative in (self.negative_above, self.negative_reached)
        )
        return 1 - ratio(wrong_or_tied, total), ratio(wrong, total)

    def auroc(self) -> np.ndarray:
        right, wrong = self.pairs
        return (1 + right - wrong) / 2

    def from_the_top(self) -> dict[str, np.ndarray]:
        """Average precision, and positives per 100 swabs when only the top risks are screened."""
        found = running_total(self.positive)
        screened = found + self.negative_reached
        precision = found / np.maximum(screened, np.finfo(screened.dtype).tiny)
        area = np.einsum("lw,lw->w", self.positive, precision, dtype=np.float64)
        values = {"average_precision": ratio(area, self.positives * (self.negatives > 0))}
        for percent in SCREENED_PERCENT:
            budget = (self.positives + self.negatives) * percent / 100
            values[f"yield_top_{percent}"] = 100 * ratio(
                self._found(budget, found, screened), budget
            )
        return values

    def _found(self, budget: np.ndarray, found: np.ndarray, screened: np.ndarray) -> np.ndarray:
        """Positives among the top `budget`; a tie at the cut gives its expected share."""
        if not len(found):
            return np.zeros_like(budget)
        passed = (screened < budget.astype(screened.dtype)).sum(axis=0, dtype=np.int32)
        cut = np.minimum(passed, len(found) - 1), np.arange(len(budget))
        tied = self.positive[cut] + self.negative_reached[cut] - self.negative_above[cut]
        missed = np.nan_to_num(ratio(screened[cut] - budget, tied)).clip(0, 1)
        return found[cut] - missed * self.positive[cut]


def decision_metrics(
    hits: np.ndarray, false_alarms: np.ndarray, positives: np.ndarray, negatives: np.ndarray
) -> dict[str, np.ndarray]:
    """Everything that follows from the confusion matrix."""
    misses, cleared = positives - hits, negatives - false_alarms
    flagged, unflagged = hits + false_alarms, misses + cleared
    sensitivity, specificity = ratio(hits, positives), ratio(cleared, negatives)
    both = (positives > 0) & (negatives > 0)
    precision = ratio(hits, flagged * both)
    f1 = ratio(2 * hits, (flagged + positives) * both)
    return {
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": precision,
        "f1": f1,
        "macro_precision": (precision + ratio(cleared, unflagged)) / 2,
        "macro_recall": (sensitivity + specificity) / 2,
        "macro_f1": (f1 + ratio(2 * cleared, unflagged + negatives)) / 2,
        "accuracy": ratio(hits + cleared, positives + negatives),
        "mcc": ratio(
            hits * cleared - false_alarms * misses,
            np.sqrt(np.maximum(flagged * unflagged * positives * negatives, 0)),
        ),
    }


def counts_by_risk(
    label: ArrayLike, risk: ArrayLike, weight: Weight = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The positives and the negatives at each distinct risk, highest first."""
    _, level = np.unique(-np.asarray(risk, dtype=np.float64), return_inverse=True)
    positive = np.asarray(label) == 1
    return np.bincount(level, positive * weight), np.bincount(level, ~positive * weight)


def places_in_lists(day: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each row starts and ends in its day's list, from 0 to 1. Ties share their stretch."""
    order = np.argsort(-risk)
    order = order[sorted_order(day[order])[1]]
    day, risk = day[order], risk[order]
    new_day = np.diff(day, prepend=-1) != 0
    (first, stop), tie = _runs(new_day), _runs(new_day | (np.diff(risk, prepend=np.nan) != 0))
    start, end = places = np.empty((2, len(order)))
    places[:, order] = (tie - first) / (stop - first)
    return start, end


def _runs(begins: np.ndarray) -> np.ndarray:
    """For each position, where its run starts and stops."""
    edges = np.append(np.flatnonzero(begins), len(begins))
    return np.repeat([edges[:-1], edges[1:]], np.diff(edges), axis=1)


def chance_screened(places: tuple[np.ndarray, np.ndarray], share: float) -> np.ndarray:
    """The chance that each row is screened, when that share of each day's list is."""
    start, end = places
    return ((share - start) / (end - start)).clip(0, 1)


def auroc(label: ArrayLike, risk: ArrayLike, weight: Weight = 1.0) -> float:
    """The chance that a positive outranks a negative, a tie counting half."""
    if np.isnan(np.asarray(risk, dtype=np.float64)).any():
        return np.nan
    positive, negative = (count[:, None] for count in counts_by_risk(label, risk, weight))
    reached = negative.cumsum(axis=0)
    ranking = Ranking(positive, reached - negative, reached, positive.sum(0), negative.sum(0))
    return float(ranking.auroc()[0])


def log_loss(label: ArrayLike, risk: ArrayLike, weight: Weight = 1.0) -> float:
    losses = surprise(label, risk)
    return float((losses * weight).mean() / np.mean(weight)) if losses.size else np.nan


def balanced_accuracy(label: ArrayLike, decision: ArrayLike, weight: Weight = 1.0) -> float:
    positive, flagged = np.asarray(label) == 1, np.asarray(decision) == 1
    counts = (positive & flagged, ~positive & flagged, positive, ~positive)
    values = decision_metrics(*(np.sum(rows * weight) for rows in counts))
    return float(values["balanced_accuracy"])
