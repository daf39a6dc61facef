"""Looking facts up as of a day, which cannot see past that day."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stm.arrays import Floats, Ints, ranges
from stm.data.cohort.time_rule import NEVER


def stamp(key: Ints, day: Ints) -> Ints:
    """One number that sorts by key, then by day."""
    return key * (8 * NEVER) + day + 4 * NEVER


def unstamp(stamps: Ints) -> tuple[Ints, Ints]:
    key, day = np.divmod(stamps, 8 * NEVER)
    return key, day - 4 * NEVER


class AsOfIndex:
    """Facts about keys, such as patients or rooms, each usable from its known day on.

    Values are given in the order of the constructor's arrays. No result depends on a later fact or
    on another key's facts, not even in its rounding.
    """

    def __init__(self, key: Ints, known: Ints) -> None:
        stamps = stamp(key, known)
        self._order = np.argsort(stamps, kind="stable")
        # A first entry below every key lets each search step back without a bounds check.
        self._stamps = np.r_[np.iinfo(np.int64).min, stamps[self._order]]
        self._key = np.r_[np.iinfo(np.int64).min, key[self._order]]
        self._known = np.r_[0, known[self._order]]
        self._fact = np.r_[-1, self._order]

    def _after(self, key: Ints, day: Ints) -> Ints:
        """The position after each key's last fact known on the day."""
        # Searching in order stays in the cache, which repays the sort several times over.
        stamps = stamp(key, day)
        order, after = np.argsort(stamps), np.empty(len(stamps), np.int64)
        after[order] = np.searchsorted(self._stamps, stamps[order], side="right")
        return after

    def _latest(self, key: Ints, day: Ints) -> Ints:
        at = self._after(key, day) - 1
        return np.where(self._key[at] == key, at, 0)

    def latest(self, key: Ints, day: Ints) -> Ints:
        """The index of each key's last fact known on the day, or -1."""
        return self._fact[self._latest(key, day)]

    def on(self, key: Ints, day: Ints) -> Ints:
        """The index of each key's last fact that became known on that very day, or -1."""
        at = self._latest(key, day)
        return np.where(self._known[at] == day, self._fact[at], -1)

    def _span(self, key: Ints, day: Ints, days: int | Ints) -> tuple[Ints, Ints]:
        return self._after(key, day - days), self._after(key, day)

    def recent(self, key: Ints, day: Ints, days: int | Ints = 2 * NEVER) -> tuple[Ints, Ints]:
        """Pairs of a question's index and a fact that became known in its last `days` days."""
        question, at = ranges(*self._span(key, day, days))
        return question, self._fact[at]

    def count(self, key: Ints, day: Ints, days: int | Ints = 2 * NEVER) -> Ints:
        """How many facts became known in each question's last `days` days."""
        start, stop = self._span(key, day, days)
        return stop - start

    def total(
        self, counts: NDArray[Any], key: Ints, day: Ints, days: int | Ints = 2 * NEVER
    ) -> Ints:
        """The sum of whole numbers (one column or more) that became known in the last `days`."""
        running = np.zeros((len(counts) + 2, *counts.shape[1:]), dtype=np.int64)
        np.cumsum(counts.take(self._order, axis=0), axis=0, out=running[2:])
        start, stop = self._span(key, day, days)
        return running.take(stop, axis=0) - running.take(start, axis=0)

    def decayed(self, values: Floats, key: Ints, day: Ints, half_life: float) -> Floats:
        """The sum of known values (one column or more), each halved every `half_life` days."""
        sums = np.zeros((len(values) + 1, *values.shape[1:]))
        sums[1:] = values.take(self._order, axis=0)
        wide = (slice(None), *[None] * (values.ndim - 1))
        follows = np.r_[False, self._key[1:] == self._key[:-1], False]
        fading = np.exp2(np.minimum(-np.diff(self._known), 0) / half_life)[wide]
        at = np.flatnonzero(~follows[1:-1] & follows[2:]) + 1
        while len(at):
            sums[at + 1] = sums.take(at + 1, axis=0) + sums.take(at, axis=0) * fading[at]
            at = at[follows[at + 2]] + 1
        at = self._latest(key, day)
        faded = np.exp2(np.minimum(self._known[at] - day, 0) / half_life)
        return sums.take(at, axis=0) * faded[wide]
