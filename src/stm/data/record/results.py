"""What was known of each subject's results, on any day."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import NEVER
from stm.data.record.as_of import AsOfIndex

AWAITED_DAYS = 10
"""A swab that has had no result for longer than this is taken to be lost."""


class Known(NamedTuple):
    """One entry for each subject and day asked about. Days with no such swab are `-NEVER`."""

    last_positive: NDArray[np.bool_]
    last_day: Ints
    last_positive_day: Ints
    days_tested: Ints
    days_positive: Ints


class Results:
    """The swabs of one subject on one day count as one result, however many rows they fill.

    Attributes:
        news: a row whenever a sampling day first has a result (`tested`) or first has a positive
            (`positive`), with the subject, its place, and the `known` day.
    """

    def __init__(self, swabs: pd.DataFrame) -> None:
        reported = swabs[swabs["known"] < NEVER].sort_values(
            ["entity", "known", "day", "result"], ascending=[True, True, True, False], kind="stable"
        )
        tested = ~reported.duplicated(["entity", "day"])
        positive = (reported["result"] == 1) & ~reported.duplicated(["entity", "day", "result"])
        news = reported.assign(tested=tested, positive=positive)[tested | positive]
        self.news = news.reset_index(drop=True)
        subject = news["entity"]
        # Doubling the day leaves a bit for the result, so the maximum is the newest day's worst.
        self._last = (2 * news["day"] + news["positive"]).groupby(subject).cummax()
        self._last_positive = news["day"].where(news["positive"], -NEVER).groupby(subject).cummax()
        self._tested = news["tested"].astype(np.int64).groupby(subject).cumsum()
        self._positive = news["positive"].astype(np.int64).groupby(subject).cumsum()
        self._index = AsOfIndex(subject.to_numpy(), news["known"].to_numpy())

    def known(self, entity: Ints, day: Ints) -> Known:
        at = self._index.latest(entity, day)
        last = pick(self._last, at, -2 * NEVER)
        return Known(
            last % 2 == 1,
            last // 2,
            pick(self._last_positive, at, -NEVER),
            pick(self._tested, at, 0),
            pick(self._positive, at, 0),
        )
