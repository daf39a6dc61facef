"""Every metric of one model under many weightings of the subjects.

A resample is a column of counts, one per subject. All that the metrics need is linear in those
counts, so one sparse product replaces the loop over resamples, and the risks are sorted once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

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
_CELLS = 8_000_000  # resamples x rows held at once
_MOST_UNDEFINED = 0.1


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


def resample(group: np.ndarray, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """Blocks (groups, resamples) of how often each group is drawn, with replacement."""
    generator = np.random.default_rng(seed)
    groups, width = int(group.max()) + 1, max(16, _CELLS // len(group))
    for start in range(0, resamples, width):
        count = min(width, resamples - start)
        drawn = generator.integers(groups, size=(count, groups))
        drawn += np.arange(count)[:, None] * groups
        counts = np.bincount(drawn.ravel(), minlength=count * groups).reshape(count, groups)
        yield np.ascontiguousarray(counts.astype(np.uint8).T).astype(np.float32)


def interval(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% percentile interval along the last axis.

    It is NaN when over a tenth of the draws are undefined: the rest are then a biased sample,
    resting on one or two subjects, and would look far surer than the data allow.
    """
    if not draws.shape[-1]:
        return np.full(draws.shape[:-1], np.nan), np.full(draws.shape[:-1], np.nan)
    ordered = np.sort(draws, axis=-1)
    defined = (~np.isnan(draws)).sum(axis=-1, keepdims=True)
    enough = defined >= (1 - _MOST_UNDEFINED) * draws.shape[-1]
    position = np.maximum(defined - 1, 0) * np.array([0.025, 0.975])
    below, above = (
        np.take_along_axis(ordered, side(position).astype(int), axis=-1)
        for side in (np.floor, np.ceil)
    )
    ends = np.where(enough, below + (above - below) * (position % 1), np.nan)
    return ends[..., 0], ends[..., 1]


def p_value(draws: np.ndarray) -> np.ndarray:
    """Two-sided, for a true difference of zero. It is never below 2 / (resamples + 1)."""
    rarer = np.minimum((draws <= 0).sum(axis=-1), (draws >= 0).sum(axis=-1))
    return np.minimum(1, 2 * (rarer + 1) / ((~np.isnan(draws)).sum(axis=-1) + 1))


def measure(
    forecast: Forecast, strata: Sequence[np.ndarray], weights: np.ndarray, knots: int | None
) -> np.ndarray:
    """Metrics as (strata, METRICS, weightings), for `weights` of shape (groups, weightings)."""
    answered, positive = ~np.isnan(forecast.risk), forecast.label == 1
    levels = np.unique(-forecast.risk[answered & positive])
    # Odd slots hold the rows tied with a positive's risk, even slots the rows in between.
    slot = np.searchsorted(levels, -forecast.risk)
    slot = 2 * slot + (np.append(levels, np.nan)[slot] == -forecast.risk)
    # Strata by species, specimen or profile all share their negatives: tally those once.
    sharing: dict[bytes, list[int]] = {}
    for index, member in enumerate(strata):
        sharing.setdefault(np.packbits(member & ~positive).tobytes(), []).append(index)

    folds = _Folds(forecast, slot, answered & positive, 2 * len(levels) + 1)
    values = np.empty((len(strata), len(METRICS), weights.shape[1]))
    for indices in sharing.values():
        rows = np.flatnonzero(strata[indices[0]] & answered & ~positive)
        negatives = _tally(forecast, rows, slot[rows], 2 * len(levels) + 1, weights, knots)
        reached = running_total(negatives.by_slot)
        passed = folds.negatives_passed(rows, weights)
        for index in indices:
            rows = np.flatnonzero(strata[index] & answered & positive)
            slots, own = np.unique(slot[rows], return_inverse=True)
            positives = _tally(forecast, rows, own, len(slots), weights, knots)
            ranking = Ranking(
                positives.by_slot,
                reached[slots - 1],
                reached[slots],
                positives.count,
                negatives.count,
            )
            found = _metrics(ranking, positives, negatives)
            found["auroc_within_folds"] = (
                found["auroc"] if passed is None else folds.auroc(rows, passed, weights)
            )
            found |= _list_yields(forecast, strata[index] & answered, weights)
            count = positives.count + negatives.count
            skipped = np.flatnonzero(strata[index] & ~answered)
            missing = _totals(forecast, skipped, [(0, 1)], 1, weights)[0] if len(skipped) else 0
            found["coverage"] = ratio(count, count + missing)
            values[index] = [found[name] for name in METRICS]
    return values


class _Folds:
    """Slots as for the pooled ranking, but running through each fold in turn."""

    def __init__(
        self, forecast: Forecast, slot: np.ndarray, positive: np.ndarray, slots: int
    ) -> None:
        self._forecast = forecast
        key = forecast.fold * (slots + 1) + slot + 1
        # Each fold starts at a level that no row has, so that no slot spans two folds.
        starts = np.arange(forecast.fold.max() + 2) * (slots + 1)
        levels = np.union1d(key[positive], starts)
        at = np.searchsorted(levels, key)
        self._slot, self._size = 2 * at + (levels[at] == key), 2 * len(levels)
        self._starts = 2 * np.searchsorted(levels, starts) + 1

    def negatives_passed(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
        """The running total of these rows by slot, or None if there is only one fold."""
        if len(self._starts) == 2:
            return None
        return running_total(
            _totals(self._forecast, rows, [(self._slot[rows], 1)], self._size, weights)
        )

    def auroc(self, rows: np.ndarray, passed: np.ndarray, weights: np.ndarray) -> np.ndarray:
        slots, own = np.unique(self._slot[rows], return_inverse=True)
        positives = _totals(self._forecast, rows, [(own, 1)], len(slots), weights)
        cuts = np.searchsorted(slots, self._starts)
        right, pairs = np.zeros((2, weights.shape[1]))
        for fold, (start, stop) in enumerate(pairwise(cuts)):
            before, after = passed[self._starts[fold : fold + 2]]
            here, level = positives[start:stop], slots[start:stop]
            below = after - (passed[level] + passed[level - 1]) / 2
            right += np.einsum("lw,lw->w", here, below, dtype=np.float64)
            pairs += here.sum(axis=0, dtype=np.float64) * (after - before)
        return ratio(right, pairs)


def _list_yields(
    forecast: Forecast, member: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Each day's list stands as it was, and a resample only weighs its subjects."""
    rows = np.flatnonzero(member & (forecast.listed_on >= 0))
    places = places_in_lists(forecast.listed_on[rows], forecast.risk[rows])
    chances = np.array([chance_screened(places, percent / 100) for percent in SCREENED_PERCENT])
    rows, chances = rows[chances[-1] > 0], chances[:, chances[-1] > 0]
    amounts = [*chances, *(chances * forecast.label[rows])]
    swabs, found = np.split(
        _totals(forecast, rows, list(enumerate(amounts)), len(amounts), weights), 2
    )
    return dict(zip(LIST_YIELDS, 100 * ratio(found, swabs), strict=True))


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


def _tally(
    forecast: Forecast,
    rows: np.ndarray,
    slot: np.ndarray,
    slots: int,
    weights: np.ndarray,
    limit: int | None,
) -> _Tally:
    label, risk = forecast.label[rows], forecast.risk[rows]
    knots, below, share = condense(log_odds(risk), limit)
    first_knot = 4
    first_slot = first_knot + len(knots) + 1
    entries = [
        (forecast.decision[rows] == 1, 1),
        (2, (risk - label) ** 2),
        (3, surprise(label, risk)),
        (first_knot + below, 1 - share),
        (first_knot + below + 1, share),
        (first_slot + slot, 1),
    ]
    totals = _totals(forecast, rows, entries, first_slot + slots, weights)
    unflagged, flagged, squared_error, loss = totals[:first_knot].astype(np.float64)
    by_knot, by_slot = totals[first_knot : first_slot - 1], totals[first_slot:]
    return _Tally(unflagged + flagged, flagged, squared_error, loss, knots, by_knot, by_slot)


def _totals(
    forecast: Forecast, rows: np.ndarray, entries: Sequence[tuple], size: int, weights: np.ndarray
) -> np.ndarray:
    """Add each row's (place, amount) entries, times its group's weights, to `size` totals."""
    group = forecast.group[rows]
    place = np.empty((len(group), len(entries)), dtype=np.int32)
    amount = np.empty(place.shape, dtype=weights.dtype)
    for column, entry in enumerate(entries):
        place[:, column], amount[:, column] = entry
    amount *= forecast.weight[rows, None]
    starts = np.zeros(len(weights) + 1, dtype=np.int32)
    np.cumsum(np.bincount(group, minlength=len(weights)) * len(entries), out=starts[1:])
    return csc_array((amount.ravel(), place.ravel(), starts), (size, len(weights))) @ weights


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
