"""The time rule: a prediction for day d uses only what was known at 00:00 on d.

Every fact gets a *known day*, the first day whose predictions may use it. Features and edges read
facts only through an `AsOfIndex`, which cannot look past the day that it is asked about.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.errors import InputError

if TYPE_CHECKING:
    from stm.data.cohort.cohort import Cohort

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


def dates_of(days: Any) -> Any:
    """Days since 1970, which may have gaps, as a column of dates."""
    return pd.to_datetime(days, unit="D").astype("datetime64[s]")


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
