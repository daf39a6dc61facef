"""What the filter expected of each swab, on the morning that it was taken."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.data.cohort.time_rule import NEVER
from stm.data.features.blocks import Queries
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record
from stm.transmission import rates
from stm.transmission.beliefs import Beliefs, believe
from stm.transmission.chains import Chains

ASKED = ["entity", "day", "stay", "ward", "room", "bed", "cleaning"]


class Hindcast(NamedTuple):
    """Attributes:
    results: `past_results`, with each one's `risk`.
    days, theta: the parameters on each morning.
    """

    results: pd.DataFrame
    days: np.ndarray
    theta: np.ndarray

    @classmethod
    def of(cls, past: pd.DataFrame, beliefs: Beliefs) -> "Hindcast":
        """From beliefs whose last answers are for `past`."""
        risks = beliefs.answers["positive"].to_numpy(np.float64)
        results = past[[*ASKED, "label", "known_day"]].assign(risk=risks[len(risks) - len(past) :])
        return cls(results, beliefs.days, beliefs.theta)

    def rates_on(self, day: int) -> dict[str, float]:
        """As they were believed on the morning of the last swab whose result was known."""
        sampled = self.results["day"][self.results["known_day"] <= day]
        if sampled.empty:
            return rates.named(rates.prior_table()[:, 0])
        return rates.named(self.theta[np.searchsorted(self.days, sampled.max())])


def past_results(record: Record) -> pd.DataFrame:
    """A row for each occasion, by its first report, which nothing that comes later can change."""
    swabs = record.swabs.assign(cleaning=record.source["cleaning"])
    swabs = swabs[(swabs["known"] < NEVER) & ~swabs["culture"]].sort_values(
        ["known", "result", *ASKED], ascending=[True, False, *[True] * len(ASKED)]
    )
    return swabs.drop_duplicates(["day", "entity", "cleaning"]).rename(
        columns={"result": "label", "known": "known_day"}
    )


def hindcast(record: Record) -> Hindcast:
    past = past_results(record)
    return Hindcast.of(past, believe(Chains(record), Queries(record, past[ASKED])))


def new_results(record: Record) -> pd.DataFrame:
    """Each day's first report and first positive, for patients with no known positive.

    A positive that is not `tested` overturns a negative of the same day. `previous` is the day of
    the last earlier swab that was known to be negative, or `-NEVER`.
    """
    news = record.results.news
    news = news[record.entities.kind[news["entity"]] == PATIENT]
    patient, positive = news["entity"], news["positive"]
    news = news[positive.groupby(patient).cumsum() == positive]
    previous = news["day"].where(news["tested"]).groupby(patient).shift()
    previous = previous.groupby([patient, news["day"]]).transform("first", skipna=False)
    risks = record.view(hindcast).results.drop_duplicates(["entity", "day"])
    return news.assign(
        previous=previous.where(previous < news["day"], -NEVER).astype(np.int64)
    ).merge(risks[["entity", "day", "risk"]])
