"""A subject's own record. Counts of days are given as log(1 + days)."""

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import DAY, NEVER
from stm.data.features.blocks import Columns, Queries, block, log_days
from stm.data.features.surroundings import HALF_LIFE_DAYS, RECENT_DAYS
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import KINDS

STAY, RESULTS = "the stay and kind of swab", "own results"


@block(STAY)
def occasion(at: Queries) -> Columns:
    return {
        "subject": pd.Categorical.from_codes(at.kind, pd.Index(KINDS)),
        "condition": at.table["condition"].array,
        "cleaning": at.table["cleaning"].array,
        "length_of_stay": log_days(at.day - at.of_stay("admitted"), at.stay >= 0),
    }


@block(STAY, "history")
def moves(at: Queries) -> Columns:
    return {
        "days_in_place": log_days(at.day - at.of_stay("start") // DAY, at.stay >= 0),
        "readmitted": at.of_stay("admissions") > 1,
    }


@block(RESULTS)
def recent_results(at: Queries) -> Columns:
    sampled = at.shared(last_sampled)
    return {
        "days_since_sample": log_days(at.day - sampled, sampled > -NEVER),
        "positive_in_30_days": at.day - at.known.last_positive_day <= RECENT_DAYS,
    }


@block(RESULTS, "history")
def results(at: Queries) -> Columns:
    known = at.known
    freshness = np.exp2((known.last_day - at.day) / HALF_LIFE_DAYS)
    return {
        "last_result_positive": known.last_positive,
        "last_result_age": log_days(at.day - known.last_day, known.days_tested > 0),
        "fresh_positive": freshness * known.last_positive,
        "fresh_negative": freshness * ~known.last_positive,
        "ever_positive": known.days_positive > 0,
        "share_positive": known.days_positive / np.maximum(known.days_tested, 1),
        "results_known": np.log1p(known.days_tested),
    }


@block(RESULTS, "history")
def result_details(at: Queries) -> Columns:
    known, news = at.known, at.record.results.news
    ever, sampled = known.days_positive > 0, at.shared(last_sampled)
    index = AsOfIndex(news["entity"].to_numpy(), news["known"].to_numpy())
    counts = news[["tested", "positive"]].to_numpy(np.float64)
    tested, positive = index.decayed(counts, at.entity, at.day, 2 * HALF_LIFE_DAYS).T
    return {
        "result_pending": sampled > known.last_day,
        "first_swab": sampled == -NEVER,
        "cleared": ever & ~known.last_positive,
        "lately_positive": np.exp2((known.last_positive_day - at.day) / RECENT_DAYS),
        "recent_share_positive": positive / (tested + 1),
        "positives": np.log1p(known.days_positive),
    }


@block("the swab schedule")
def schedule(at: Queries) -> Columns:
    """What tells when the next swab is due, and nothing of its result."""
    sampled = at.shared(last_sampled)
    since, stayed = at.day - sampled, np.where(at.stay >= 0, at.day - at.of_stay("admitted"), -1)
    classes = {
        "weekday": (at.day + 3) % 7,
        "swabbed_ago": np.where(sampled > -NEVER, np.minimum(since, 15), -1),
        "admitted_ago": np.minimum(stayed, 15),
    }
    words = pd.Index([f"{days} days" for days in range(16)])
    return {name: pd.Categorical.from_codes(codes, words) for name, codes in classes.items()}


def last_sampled(at: Queries) -> Ints:
    """The day of each subject's last swab, with or without a result, or `-NEVER`."""
    swabs = at.record.swabs
    day = swabs["day"].to_numpy()
    return pick(
        day, AsOfIndex(swabs["entity"].to_numpy(), day + 1).latest(at.entity, at.day), -NEVER
    )
