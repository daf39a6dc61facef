"""How far the results known so far have lain from the risks that were given for them."""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.features.blocks import Queries
from stm.data.record.entities import PATIENT

MEMORY = 6
"""Results are forgotten altogether after this many half-lives."""


def standing(at: Queries) -> Ints:
    """A class for each subject: untested, negative, cleared or positive; and a surface or not."""
    known = at.known
    state = np.select(
        [known.last_positive, known.days_positive > 0, known.days_tested > 0], [3, 2, 1]
    )
    return state + 4 * (at.kind != PATIENT)


def surprise_so_far(
    past: pd.DataFrame, risk: Floats, classes: Ints, asked: Ints, day: Ints, half_life: int
) -> tuple[Floats, Floats]:
    """The positives beyond those expected, and the variance of that, both fading with age.

    Args:
        past: targets, with `label` and `known_day`; each has a `risk` and one of the `classes`.
        asked, day: the class and day of each question.
    """
    if not len(day):
        return np.zeros(0), np.zeros(0)
    fading = np.exp2(-np.arange(MEMORY * half_life) / half_life)
    first = day.min() - len(fading) + 1
    known, span = past["known_day"].to_numpy() - first, day.max() - first + 1
    usable, risk = (known >= 0) & (known < span), risk.astype(np.float64)
    sums = np.zeros((2, len(day)))
    for one in np.unique(asked):
        rows, here = usable & (classes == one), asked == one
        for total, values in zip(
            sums, (past["label"].to_numpy() - risk, risk * (1 - risk)), strict=True
        ):
            daily = np.bincount(known[rows], values[rows], span)
            total[here] = np.convolve(daily, fading, "valid")[day[here] - day.min()]
    return sums[0], sums[1]
