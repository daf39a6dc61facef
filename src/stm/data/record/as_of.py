"""Looking facts up as of a day, which cannot see past that day."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stm.arrays import Floats, Ints, ranges, sorted_order
from stm.data.cohort.time_rule import NEVER

_DAY_BITS = (4 * NEVER).bit_length()


def stamp(key: Ints, day: Ints) -> Ints:
    """One number that sorts by key, then by day."""
    return (np.asarray(key, np.int64) << _DAY_BITS) + day + 4 * NEVER


def unstamp(stamps: Ints) -> tuple[Ints, Ints]:
    return stamps >> _DAY_BITS, (stamps & (8 * NEVER - 1)) - 4 * NEVER


class AsOfIndex:
    """Facts about keys, such as patients or rooms, each usable from its known day on.

    Values are given in the order of the constructor's arrays. No result depends on a later fact or
    on another key's facts, not even in its rounding.
    """

    def __init__(self, key: Ints, known: Ints) -> None:
        stamps, order = sorted_order(stamp(key, known))
        # A first entry below every key lets each search step back without a bounds check.
        self._stamps = np.r_[np.iinfo(np.int64).min, stamps]
        self._fact = np.r_[-1, order]

    @property
    def _order(self) -> Ints:
        return self._fact[1:]

    def _after(self, key: Ints, day: Ints) -> Ints:
        """The position after each key's last fact known on the day."""
        # Searching in order stays in the cache, which repays the sort several times over.
        stamps, order = sorted_order(stamp(key, day))
        after = np.empty(len(stamps), np.int64)
        after[order] = np.searchsorted(self._stamps, stamps, side="right")
        return after

    def _latest(self, key: Ints, day: Ints) -> Ints:
        at = self._after(key, day) - 1
        return np.where(self._stamps[at] >> _DAY_BITS == key, at, 0)

    def latest(self, key: Ints, day: Ints) -> Ints:
        """The index of each key's last fact known on the day, or -1."""
        return self._fact[self._latest(key, day)]

    def on(self, key: Ints, day: Ints) -> Ints:
        """The index of each key's last fact that became known on that very day, or -1."""
        at = self._after(key, day) - 1
        return np.where(self._stamps[at] == stamp(key, day), self._fact[at], -1)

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
        keys, known = unstamp(self._stamps)
        follows = np.r_[False, keys[1:] == keys[:-1], False]
        fading = np.exp2(np.minimum(-np.diff(known), 0) / half_life)[wide]
        at = np.flatnonzero(~follows[1:-1] & follows[2:]) + 1
        while len(at):
            sums[at + 1] = sums.take(at + 1, axis=0) + sums.take(at, axis=0) * fading[at]
            at = at[follows[at + 2]] + 1
        at = self._latest(key, day)
        faded = np.exp2(np.minimum(known[at] - day, 0) / half_life)
        return sums.take(at, axis=0) * faded[wide]
