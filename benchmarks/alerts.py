"""Alerts beside the rule that k patients on a ward turn positive within 14 days.

`python -m benchmarks.alerts [FIRST_SEED]` prints the table of docs/spread.md.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from stm.data.cohort.time_rule import day_of
from stm.data.record.record import Record
from stm.data.simulation import simulate
from stm.settings import Target
from stm.transmission.alerts import THRESHOLD, ward_alerts

WARDS, DAYS, SETTLING, FOLLOWED = 4, 365, 60, 70
QUIET, OUTBREAKS = 80, 200
RULES = [
    *(("count", k) for k in (3, 4, 5)),
    *(("stm", each) for each in (80, 200, 700, THRESHOLD)),
]


def count_rule(record: Record, k: int) -> list[tuple[str, int]]:
    """Each ward and day on which the count reaches k, after two weeks below. A patient who turns
    positive is one whose first positive follows a negative in the same admission."""
    news = record.results.news.assign(
        admitted=record.stays["admitted"].reindex(record.results.news["stay"]).to_numpy()
    )
    news["previous"] = news.groupby("entity")["day"].shift()
    firsts = news[news["positive"]].drop_duplicates("entity")
    raised = []
    for ward, cases in firsts[firsts["previous"] >= firsts["admitted"]].groupby("ward"):
        days = np.arange(cases["known"].min(), cases["known"].max() + 1)
        ago = days[:, None] - cases["known"].to_numpy()
        high = days[((ago >= 0) & (ago < 14)).sum(1) >= k]
        raised += [(record.entities.name[ward], day) for day in high[np.diff(high, prepend=0) > 14]]
    return raised


def raised_in(seed: int, **hospital: float) -> pd.DataFrame:
    """Each rule's alerts, in days since the hospital opened."""
    record = Record(simulate("unit", seed, wards=WARDS, **hospital).cohort, Target())
    opened, rows = day_of(pd.Series([pd.Timestamp("2024-01-01")]))[0], []
    for name, level in RULES:
        if name == "count":
            found = count_rule(record, level)
        else:
            table = ward_alerts(record, record.horizon, level)
            found = zip(table["ward_id"], day_of(table["raised"]), strict=True)
        rows += [(f"{name} {level:g}", ward, day - opened) for ward, day in found]
    return pd.DataFrame(rows, columns=["rule", "ward", "day"])


def delays(seed: int) -> pd.Series:
    start = 120 + seed % 70
    outbreak = {"outbreak_rate": 0.04, "outbreak_start": start, "outbreak_days": FOLLOWED}
    raised = raised_in(seed, days=start + FOLLOWED, **outbreak)
    return raised.query("ward == 'W01' and day > @start").groupby("rule")["day"].min() - start


def false_alerts(first_seed: int, **hospital: float) -> pd.Series:
    seeds = range(first_seed, first_seed + QUIET)
    raised = pd.concat(Parallel(-1)(delayed(raised_in)(s, days=DAYS, **hospital) for s in seeds))
    years = QUIET * WARDS * (DAYS - SETTLING) / 365
    return raised[raised["day"] >= SETTLING]["rule"].value_counts() / years


def table(first_seed: int) -> pd.DataFrame:
    seeds = range(first_seed + QUIET, first_seed + QUIET + OUTBREAKS)
    waits = pd.DataFrame(Parallel(-1)(delayed(delays)(seed) for seed in seeds)).fillna(FOLLOWED)
    columns = {
        "false alerts a ward-year": false_alerts(first_seed),
        "caught in 28 days": (waits <= 28).mean(),
        "median delay": waits.median(),
        "mean delay": waits.mean(),
    }
    return pd.DataFrame(columns).loc[[f"{name} {level:g}" for name, level in RULES]]


if __name__ == "__main__":
    print(table(int(sys.argv[1]) if len(sys.argv) > 1 else 60_000).round(2).to_string())
