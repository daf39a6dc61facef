"""Evidence that a place gives its patients the organism more often than the model expects."""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.record.as_of import AsOfIndex, stamp
from stm.data.record.exposure import presence
from stm.data.record.record import Record
from stm.transmission.hindcast import new_results

_SENSITIVITY = 0.8
_MINUTES = 1440


class Exposed:
    """Results that follow a negative, once for each ward or room that the patient was in between.

    First swabs are left out, since a place that takes in more carriers would look like a source.

    Attributes:
        results: rows of `new_results`, each with a `place`. With no wards, the one ward is -1.
    """

    def __init__(self, record: Record, level: str) -> None:
        present, results = record.view(presence), record.view(new_results)
        if level != "ward" or (present["ward"] >= 0).any():
            present = present[present[level] >= 0]
        patient, day, place = (present[name].to_numpy() for name in ("entity", "day", level))
        results = results[results["previous"] >= day.min(initial=0)]
        sampled, waited = results["day"].to_numpy(), (results["day"] - results["previous"])
        result, row = AsOfIndex(patient, day + 1).recent(
            results["entity"].to_numpy(), sampled, waited.to_numpy()
        )
        visit = pd.factorize(stamp(patient, place))[0]
        pairs = pd.DataFrame({"result": result, "place": place[row], "visit": visit[row]})
        pairs = pairs.drop_duplicates()
        self.results = results.iloc[pairs["result"]].assign(
            place=pairs["place"].to_numpy(), visit=pairs["visit"].to_numpy()
        )
        # Whole minutes add up exactly, so no later stay can change a sum even in its rounding.
        stamps = stamp(visit, day)
        order = np.argsort(stamps)
        minutes = np.rint(present["share"].to_numpy()[order] * _MINUTES)
        self._stamps, self._so_far = stamps[order], np.r_[0, np.cumsum(minutes)]

    def days(self, results: pd.DataFrame, since: Ints) -> Floats:
        """The time in the place between each result's two swabs, from each of its `since` on."""
        visit, previous, day = (results[[name]].to_numpy() for name in ("visit", "previous", "day"))
        first, last = (
            self._so_far[np.searchsorted(self._stamps, stamp(visit, each))]
            for each in (np.clip(since, previous, day), day)
        )
        return (last - first) / _MINUTES


def log_ratio(results: pd.DataFrame, added: Floats) -> Floats:
    """How much likelier each result is, had the patient met each of their row's `added` hazards."""
    risk, positive, first = (results[[name]].to_numpy() for name in ("risk", "positive", "tested"))
    more = np.maximum(_SENSITIVITY - risk, 0) * -np.expm1(-added)
    if_negative = np.log1p(-more / (1 - risk))
    return np.where(positive, np.log1p(more / risk) - if_negative * ~first, if_negative)
