"""Wards on which more patients turn positive than importation and known carriers explain.

Each morning weighs, for every recent day, the idea that a source of its own began on the ward then.
The sum of those likelihood ratios is the Shiryaev-Roberts statistic.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.arrays import Floats
from stm.data.cohort.time_rule import dates_of, day_of
from stm.data.record.record import Record
from stm.transmission.excess import Exposed, log_ratio

HAZARDS = (0.025, 0.07)
"""What a source may add to each patient's daily hazard."""
WINDOW_DAYS = 42
THRESHOLD, LEAST_CASES = 1000.0, 2
STRONG = 10 * THRESHOLD
"""Chance alerts pick out runs of cases, so only these stronger ones are modelled as sources."""
COLUMNS = ["ward_id", "raised", "since", "observed", "expected", "ended"]


def ward_alerts(record: Record, day: int, threshold: float = THRESHOLD) -> pd.DataFrame:
    """A row for each episode that had been raised by 00:00 on `day`, in order of time.

    `observed` and `expected` count first positives from `since`, as they were known when the alert
    was raised. `ended` is blank while it stands.
    """
    exposed, found = Exposed(record, "ward"), []
    known = exposed.results[exposed.results["known"] <= day]
    for ward, results in known.groupby("place"):
        first = int(results["known"].min()) - WINDOW_DAYS
        ratios = _ratios(exposed, results, first, day)
        found += [(ward, *each) for each in _episodes(exposed, results, ratios, first, threshold)]
    table = pd.DataFrame(found, columns=COLUMNS).sort_values(["raised", "ward_id"])
    dates = {name: dates_of(table[name].astype(float)) for name in ("raised", "since", "ended")}
    names = record.entities.names(table["ward_id"].to_numpy(np.int64))
    table = table.assign(ward_id=names, **dates).astype({"observed": int, "expected": float})
    return table.reset_index(drop=True)


def current_alerts(record: Record, day: int) -> pd.DataFrame:
    """Those that stand on the day. Shifted dates, or a lack of negatives, allow none."""
    if record.cohort.origin.shifted_dates or not (record.swabs["result"] == 0).any():
        return pd.DataFrame(columns=COLUMNS)
    alerts = ward_alerts(record, day)
    return alerts[alerts["ended"].isna()].reset_index(drop=True)


def under_alert(record: Record, alerts: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Whether each row's `ward` and `day` lie between an alert's likeliest start and its end."""
    inside, ward, day = np.zeros(len(rows), bool), rows["ward"].to_numpy(), rows["day"].to_numpy()
    wards = record.entities.codes("ward", alerts)
    for code, since, end in zip(
        wards, *map(day_of, (alerts["since"], alerts["ended"])), strict=True
    ):
        inside |= (ward == code) & (day >= since) & (day < end)
    return inside


def _ratios(exposed: Exposed, results: pd.DataFrame, first: int, last: int) -> Floats:
    """`[morning since first, age]`: the likelihood ratio of a source that began `age` days ago."""
    ages, mornings = np.arange(WINDOW_DAYS + 1), last - first + 1
    since = results[["known"]].to_numpy() - ages
    days, cell = exposed.days(results, since), ((since - first) * len(ages) + ages).ravel()
    ratios = np.zeros((mornings, len(ages)))
    for hazard in HAZARDS:
        news = np.bincount(cell, log_ratio(results, hazard * days).ravel(), ratios.size)
        ratios += np.exp(news.reshape(ratios.shape).cumsum(1).clip(max=200)) / len(HAZARDS)
    began = np.arange(mornings)[:, None] - ages
    return np.where(began >= 0, ratios[began.clip(0), ages], 0)


def _episodes(
    exposed: Exposed, results: pd.DataFrame, ratios: Floats, first: int, threshold: float
) -> Iterator[tuple[int, int, int, float, int | None]]:
    evidence, free = ratios.sum(1), 0
    for morning in np.flatnonzero(evidence >= threshold).tolist():
        if morning < free:
            continue
        today, since = first + morning, first + morning - ratios[morning].argmax()
        counted = results[(results["known"] <= today) & (results["day"] > since)]
        counted = counted[exposed.days(counted, np.array(since))[:, 0] > 0]
        if counted["positive"].sum() < LEAST_CASES:
            continue
        # With no results at all, each day of the window counts for 1.
        calm = np.flatnonzero(evidence[morning:] < np.sqrt(threshold * ratios.shape[1]))
        free = morning + calm[0] if len(calm) else len(evidence)
        expected = counted["risk"][counted["tested"]].sum()
        yield today, since, counted["positive"].sum(), expected, first + free if len(calm) else None
