"""Running totals of the results known so far, by class of subject."""

import numpy as np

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


def sums_so_far(
    known_day: Ints, values: Floats, classes: Ints, asked: Ints, day: Ints, half_life: int
) -> Floats:
    """`[values, questions]` sums over the results of a class that were known, fading with age.

    Args:
        known_day, classes: of each result.
        values: `[values, results]`.
        asked, day: the class and day of each question.
    """
    sums = np.zeros((len(values), len(day)))
    if not len(day):
        return sums
    fading = np.exp2(-np.arange(MEMORY * half_life) / half_life)
    first = day.min() - len(fading) + 1
    known, span = known_day - first, day.max() - first + 1
    usable = (known >= 0) & (known < span)
    for one in np.unique(asked):
        rows, here = usable & (classes == one), asked == one
        for total, each in zip(sums, values, strict=True):
            daily = np.bincount(known[rows], each[rows], span)
            total[here] = np.convolve(daily, fading, "valid")[day[here] - day.min()]
    return sums
