"""Every metric of one model under many weightings of the subjects.

A resample is a column of counts, one per subject. All that the metrics need is linear in those
counts, so one sparse product replaces the loop over resamples, and the risks are sorted once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array

from stm.evaluation.calibration import calibration, condense, log_odds
from stm.evaluation.metrics import (
    LIST_YIELDS,
    METRICS,
    SCREENED_PERCENT,
    Ranking,
    chance_screened,
    decision_metrics,
    places_in_lists,
    ratio,
    running_total,
    surprise,
)

KNOTS = 96
_FIRST_KNOT = 4

Totals = Callable[[np.ndarray, Sequence[tuple], int], csc_array]


@dataclass(frozen=True)
class Forecast:
    """One model's answers under one seed. Rows are sorted by `group`; NaN is no answer.

    Attributes:
        fold: the outer fold in which each target was tested, from 0.
        listed_on: a code for the day whose screening list ranks it; -1 for a known positive.
        weight: what each target counts for, which is more than 1 if it stands for censored ones.
    """

    group: np.ndarray
    label: np.ndarray
    risk: np.ndarray
    decision: np.ndarray
    fold: np.ndarray
    listed_on: np.ndarray
    weight: np.ndarray


def measure(
    forecast: Forecast, strata: Sequence[np.ndarray], weights: np.ndarray, knots: int | None
) -> np.ndarray:
    """Metrics as (strata, METRICS, weightings), for `weights` of shape (groups, weightings)."""
    return Measurer(forecast, strata, knots, weights.dtype)(weights)


class Measurer:
    """`measure`, with all that no weighting changes worked out once."""

    def __init__(
        self, forecast: Forecast, strata: Sequence[np.ndarray], knots: int | None, dtype: Any
    ) -> None:
        answered, positive = ~np.isnan(forecast.risk), forecast.label == 1
        levels = np.unique(-forecast.risk[answered & positive])
        # Odd slots hold the rows tied with a positive's risk, even slots the rows in between.
        slot = np.searchsorted(levels, -forecast.risk)
        slot = 2 * slot + (np.append(levels, np.nan)[slot] == -forecast.risk)
        totals = partial(_totals, forecast, dtype)
        self._folds = folds = _Folds(forecast, slot, answered & positive, 2 * len(levels) + 1)
        # Strata by species, specimen or profile all share their negatives: tally those once.
        self._negatives: dict[bytes, tuple[_Counter, Any]] = {}
        self._strata: list[_Stratum] = []
        for member in strata:
            if (key := np.packbits(member & ~positive).tobytes()) not in self._negatives:
                rows = np.flatnonzero(member & answered & ~positive)
                counter = _Counter(forecast, totals, rows, slot[rows], 2 * len(levels) + 1, knots)
                self._negatives[key] = counter, totals(rows, [(folds.slot[rows], 1)], folds.size)
            rows = np.flatnonzero(member & answered & positive)
            slots, own = np.unique(slot[rows], return_inverse=True)
            fold_slots, in_fold = np.unique(folds.slot[rows], return_inverse=True)
            self._strata.append(
                _Stratum(
                    key,
                    _Counter(forecast, totals, rows, own, len(slots), knots),
                    slots,
                    totals(rows, [(in_fold, 1)], len(fold_slots)),
                    fold_slots,
                    _listed(forecast, totals, member & answered),
                    totals(np.flatnonzero(member & ~answered), [(0, 1)], 1),
                )
            )

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        values = np.empty((len(self._strata), len(METRICS), weights.shape[1]))
        for key, (counter, by_fold) in self._negatives.items():
            negatives = counter(weights)
            reached = running_total(negatives.by_slot)
            passed = running_total(by_fold @ weights) if self._folds.several else None
            for index, own in enumerate(self._strata):
                if own.negatives != key:
                    continue
                positives, slots = own.positives(weights), own.slots
                counts = positives.count, negatives.count
                ranking = Ranking(positives.by_slot, reached[slots - 1], reached[slots], *counts)
                found = _metrics(ranking, positives, negatives)
                found["auroc_within_folds"] = (
                    found["auroc"]
                    if passed is None
                    else self._folds.auroc(own.fold_slots, own.by_fold @ weights, passed)
                )
                swabs, cases = np.split(own.listed @ weights, 2)
                found |= zip(LIST_YIELDS, 100 * ratio(cases, swabs), strict=True)
                count = positives.count + negatives.count
                found["coverage"] = ratio(count, count + (own.skipped @ weights)[0])
                values[index] = [found[name] for name in METRICS]
        return values


class _Stratum(NamedTuple):
    """Its positives' slots, pooled and by fold, and the matrices that give its totals."""

    negatives: bytes
    positives: "_Counter"
    slots: np.ndarray
    by_fold: csc_array
    fold_slots: np.ndarray
    listed: csc_array
    skipped: csc_array


class _Folds:
    """Slots as for the pooled ranking, but running through each fold in turn."""

    def __init__(
        self, forecast: Forecast, slot: np.ndarray, positive: np.ndarray, slots: int
    ) -> None:
        key = forecast.fold * (slots + 1) + slot + 1
        # Each fold starts at a level that no row has, so that no slot spans two folds.
        starts = np.arange(forecast.fold.max() + 2) * (slots + 1)
        levels = np.union1d(key[positive], starts)
        at = np.searchsorted(levels, key)
        self.slot, self.size = 2 * at + (levels[at] == key), 2 * len(levels)
        self._starts, self.several = 2 * np.searchsorted(levels, starts) + 1, len(starts) > 2

    def auroc(self, slots: np.ndarray, positives: np.ndarray, passed: np.ndarray) -> np.ndarray:
        """From the positives in `slots`, and the running total of the negatives."""
        cuts = np.searchsorted(slots, self._starts)
        right, pairs = np.zeros((2, passed.shape[1]))
        for fold, (start, stop) in enumerate(pairwise(cuts)):
            before, after = passed[self._starts[fold : fold + 2]]
            here, level = positives[start:stop], slots[start:stop]
            below = after - (passed[level] + passed[level - 1]) / 2
            right += np.einsum("lw,lw->w", here, below, dtype=np.float64)
            pairs += here.sum(axis=0, dtype=np.float64) * (after - before)
        return ratio(right, pairs)


def _listed(forecast: Forecast, totals: Totals, member: np.ndarray) -> csc_array:
    """Swabs, then positives found. Each day's list stands, and a resample only weighs subjects."""
    rows = np.flatnonzero(member & (forecast.listed_on >= 0))
    places = places_in_lists(forecast.listed_on[rows], forecast.risk[rows])
    chances = np.array([chance_screened(places, percent / 100) for percent in SCREENED_PERCENT])
    rows, chances = rows[chances[-1] > 0], chances[:, chances[-1] > 0]
    amounts = [*chances, *(chances * forecast.label[rows])]
    return totals(rows, list(enumerate(amounts)), len(amounts))


@dataclass(frozen=True)
class _Tally:
    """Weighted totals over the rows of one class in one stratum."""

    count: np.ndarray
    flagged: np.ndarray
    squared_error: np.ndarray
    surprise: np.ndarray
    knots: np.ndarray
    by_knot: np.ndarray
    by_slot: np.ndarray


class _Counter:
    """From weightings to the `_Tally` of these rows."""

    def __init__(
        self,
        forecast: Forecast,
        totals: Totals,
        rows: np.ndarray,
        slot: np.ndarray,
        slots: int,
        limit: int | None,
    ) -> None:
        label, risk = forecast.label[rows], forecast.risk[rows]
        self._knots, below, share = condense(log_odds(risk), limit)
        self._first_slot = _FIRST_KNOT + len(self._knots) + 1
        entries = [
            (forecast.decision[rows] == 1, 1),
            (2, (risk - label) ** 2),
            (3, surprise(label, risk)),
            (_FIRST_KNOT + below, 1 - share),
            (_FIRST_KNOT + below + 1, share),
            (self._first_slot + slot, 1),
        ]
        self._matrix = totals(rows, entries, self._first_slot + slots)
        self._matrix.sum_duplicates()

    def __call__(self, weights: np.ndarray) -> _Tally:
        totals = self._matrix @ weights
        unflagged, flagged, squared_error, loss = totals[:_FIRST_KNOT].astype(np.float64)
        by_knot, by_slot = totals[_FIRST_KNOT : self._first_slot - 1], totals[self._first_slot :]
        count = unflagged + flagged
        return _Tally(count, flagged, squared_error, loss, self._knots, by_knot, by_slot)


def _totals(
    forecast: Forecast, dtype: Any, rows: np.ndarray, entries: Sequence[tuple], size: int
) -> csc_array:
    """The matrix that adds each row's (place, amount) entries, times its group's weight, to
    `size` totals."""
    groups = forecast.group[-1] + 1
    place = np.empty((len(rows), len(entries)), dtype=np.int32)
    amount = np.empty(place.shape, dtype=dtype)
    for column, entry in enumerate(entries):
        place[:, column], amount[:, column] = entry
    amount *= forecast.weight[rows, None]
    starts = np.zeros(groups + 1, dtype=np.int32)
    np.cumsum(np.bincount(forecast.group[rows], minlength=groups) * len(entries), out=starts[1:])
    return csc_array((amount.ravel(), place.ravel(), starts), (size, groups))


def _metrics(ranking: Ranking, positives: _Tally, negatives: _Tally) -> dict[str, np.ndarray]:
    count = positives.count + negatives.count
    right, wrong = ranking.pairs
    return {
        "auroc": ranking.auroc(),
        **ranking.from_the_top(),
        **decision_metrics(positives.flagged, negatives.flagged, positives.count, negatives.count),
        "brier": ratio(positives.squared_error + negatives.squared_error, count),
        "log_loss": ratio(positives.surprise + negatives.surprise, count),
        **calibration(
            np.concatenate([positives.knots, negatives.knots]),
            np.repeat([1.0, 0.0], [len(positives.knots), len(negatives.knots)]),
            np.concatenate([positives.by_knot, negatives.by_knot]),
            overlap=(right > 1e-12) & (wrong > 1e-12),
        ),
    }
