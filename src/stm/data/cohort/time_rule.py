"""The time rule: a prediction for day d uses only what was known at 00:00 on d.

Every fact gets a *known day*, the first day whose predictions may use it. Features and edges read
facts only through a `Ledger`, which cannot look past the day that it is asked about.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.errors import InputError

if TYPE_CHECKING:
    from stm.data.cohort.cohort import Cohort

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

DAY = 86_400_000_000
"""A day, in microseconds."""
NEVER = 1 << 20
"""The known day of what never becomes known, such as the end of an open stay."""


def microseconds(times: pd.Series) -> Ints:
    """Times since 1970, where a gap is the start of day `NEVER`."""
    values = times.to_numpy(dtype="datetime64[us]")
    return np.where(np.isnat(values), NEVER * DAY, values.view(np.int64))


def day_of(times: pd.Series) -> Ints:
    """The calendar day of each time, in days since 1970."""
    return microseconds(times) // DAY


def known_day(times: pd.Series) -> Ints:
    """When an arrival, departure, observation or contact is known: the first 00:00 from then."""
    return -(-microseconds(times) // DAY)


def result_known_day(swabs: pd.DataFrame, delay_days: int, results_known: str = "reported") -> Ints:
    """When each result is known: the day after it was both sampled and reported."""
    sampled = day_of(swabs["sampled_at"])
    reported = sampled
    if results_known == "reported":
        reported = np.where(
            swabs["reported_at"].isna(), sampled + delay_days, day_of(swabs["reported_at"])
        )
    return np.where(swabs["result"].isna(), NEVER, np.maximum(sampled, reported) + 1)


def date_text(days: Any) -> Any:
    """Days since 1970 as YYYY-MM-DD."""
    return np.datetime_as_string(np.asarray(days).astype("datetime64[D]")).tolist()


def parse_day(date: object, key: str) -> int:
    """The day of a date that the user gave as the option `key`."""
    try:
        time = pd.to_datetime(pd.Series([str(date)]), format="ISO8601").dt.tz_localize(None)
    except ValueError as error:
        raise InputError(f"{key}: '{date}' is not a date. Write it as YYYY-MM-DD.") from error
    if day_of(time)[0] != known_day(time)[0]:
        raise InputError(
            f"{key}: '{date}' has a clock time, but predictions use what was known at 00:00. "
            "Give a date alone: the next one takes in all of this day."
        )
    return int(day_of(time)[0])


def last_day(cohort: "Cohort") -> int:
    """The first day on which every recorded swab, move, observation and contact is known."""
    days = np.concatenate(
        [
            day_of(cohort.swabs["sampled_at"]) + 1,
            day_of(cohort.swabs["reported_at"]) + 1,
            known_day(cohort.stays["start"]),
            known_day(cohort.stays["end"]),
            known_day(cohort.observations["observed_at"]),
            known_day(cohort.contacts["contact_at"]),
        ]
    )
    return int(days[days < NEVER].max())


def stamp(key: Ints, day: Ints) -> Ints:
    """One number that sorts by key, then by day."""
    return key * (8 * NEVER) + day + 4 * NEVER


def ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every value of each range [start, stop), after the index of the range that it is from."""
    sizes = np.maximum(stop - start, 0)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (start - np.cumsum(sizes) + sizes)[owner]


class Ledger:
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


def pick(values: Any, index: Ints, otherwise: Any = np.nan) -> NDArray[Any]:
    """`values[index]`, with `otherwise` where the index is -1."""
    return np.append(values, otherwise)[index]
