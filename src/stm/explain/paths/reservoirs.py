"""Places that seem to hold the organism with no carrier to supply it, such as a room's sink."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from stm.data.cohort.time_rule import day_of
from stm.data.record.record import Record
from stm.transmission.alerts import HAZARDS, THRESHOLD, under_alert, ward_alerts
from stm.transmission.excess import Exposed, log_ratio
from stm.transmission.hindcast import hindcast

PRIOR, HAZARD, FOUND, MEMORY_DAYS = 0.003, 0.03, 0.7, 365
"""A room or bed is a reservoir with this chance. It then adds this daily hazard, and its swabs are
positive this often."""
_BEYOND_DOUBT = 100 * THRESHOLD
"""A ward is one during an alert that is this strong. Most weaker ones are chance."""


class Reservoirs:
    def __init__(self, record: Record, until: int) -> None:
        self._record, self._alerts = record, ward_alerts(record, until, _BEYOND_DOUBT)
        self._exposed = {level: Exposed(record, level) for level in ("room", "bed")}

    def met(
        self, patient: int, present: pd.DataFrame, day: int
    ) -> Iterator[tuple[int, int, pd.DataFrame, float]]:
        """Each likely one among the patient's places, as known on the day: its code, the first day
        with a sign of it, the rows of `present` that were exposed, and its hazard."""
        alerts = self._alerts[day_of(self._alerts["raised"]) <= day]
        alerted = present[under_alert(self._record, alerts, present) & (present["ward"] >= 0)]
        for ward, rows in alerted.groupby("ward"):
            starts = day_of(alerts["since"][self._record.entities.codes("ward", alerts) == ward])
            yield ward, starts[starts <= rows["day"].min()].max(), rows, HAZARDS[0]
        swabs = self._record.view(hindcast).results
        swabs = swabs[swabs["known_day"] <= day]
        for level, exposed in self._exposed.items():
            results = exposed.results[exposed.results["known"] <= day]
            for place, rows in present[present[level] >= 0].groupby(level):
                span = rows["day"].min() - MEMORY_DAYS, rows["day"].max() + MEMORY_DAYS
                others = results[(results["place"] == place) & (results["entity"] != patient)]
                others = others[others["day"].between(*span)]
                own = swabs[(swabs["entity"] == place) & swabs["day"].between(*span)]
                odds = log_ratio(others, HAZARD * exposed.days(others, np.array(span[0]))).sum()
                risk, positive = np.minimum(own["risk"], FOUND), own["label"] == 1
                odds += np.log(np.where(positive, FOUND / risk, (1 - FOUND) / (1 - risk))).sum()
                signs = np.r_[others["day"][others["positive"]], own["day"][positive]]
                if (chance := expit(logit(PRIOR) + odds)) > 0.5 and len(signs) > 1:
                    yield place, signs.min(), rows, HAZARD * chance
