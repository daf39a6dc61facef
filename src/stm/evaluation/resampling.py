"""Resamples of subjects, and the intervals and tests that come from them."""

from collections.abc import Iterator

import numpy as np

_CELLS = 8_000_000  # resamples x rows held at once
_MOST_UNDEFINED = 0.1


def resample(group: np.ndarray, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """Blocks (groups, resamples) of how often each group is drawn, with replacement."""
    generator = np.random.default_rng(seed)
    groups, width = int(group.max()) + 1, max(16, _CELLS // len(group))
    for start in range(0, resamples, width):
        count = min(width, resamples - start)
        drawn = generator.integers(groups, size=(count, groups))
        drawn += np.arange(count)[:, None] * groups
        counts = np.bincount(drawn.ravel(), minlength=count * groups).reshape(count, groups)
        yield np.ascontiguousarray(counts.astype(np.uint8).T)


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
