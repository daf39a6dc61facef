"""Weights that let the forecasts that were followed up stand for those that were censored.

Each is estimated within its ward, and from the windows that were reported no later than its own.
So it obeys the time rule, and owes nothing to the targets of a ward that is held out.
"""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints

_IN_HOSPITAL, _SINCE_SWAB = (3, 8, 21, 10_000), (2, 3, 4, 5, 6, 7, 8, 15, 10_000)
"""Where the classes of days start. The last is for those with no stay, or no swab yet."""

_PRIOR_ROWS = 10
_LEAST_SWABBED = 0.1
"""A floor on the chance of a swab, so that a rare one out of turn cannot outweigh the rounds."""


def censoring_weights(followed: pd.DataFrame, horizon: int) -> pd.Series:
    """The inverse of the chance of staying and of being swabbed, and 0 for a censored row.

    Args:
        followed: has each row's `ward`, `known_day`, `days_in_hospital` and `days_since_swab`; the
            `days` that it was followed for; whether the patient `left` before the end, or stayed
            but went `unswabbed`; and whether its label `needed_swab` in the last round.
    """
    weight = np.zeros(len(followed))
    for rows in followed.groupby("ward").indices.values():
        ward = followed.iloc[rows]
        when = np.unique(ward["known_day"], return_inverse=True)[1]
        stayed = ~ward["left"].to_numpy() / _chance_of_staying(ward, when, horizon)
        weight[rows] = stayed * ~ward["unswabbed"] / _chance_of_swab(ward, when, stayed)
    return pd.Series(weight, followed.index)


def _chance_of_staying(ward: pd.DataFrame, when: Ints, horizon: int) -> Floats:
    """Kaplan and Meier's, for as many days as each row was followed."""
    kind, days = np.digitize(ward["days_in_hospital"], _IN_HOSPITAL), ward["days"].to_numpy()
    at, shape = (when, kind, days - 1), (when.max() + 1, len(_IN_HOSPITAL) + 1, horizon)
    ended, left = _so_far(at, shape, np.ones(len(ward))), _so_far(at, shape, ward["left"])
    # Those who could leave after each day: who did, or who were there on the next.
    could = left + ended.sum(2, keepdims=True) - ended.cumsum(2)
    usual = left.sum((1, 2), keepdims=True) / (could.sum((1, 2), keepdims=True) + 1)
    stays = 1 - (left + _PRIOR_ROWS * usual) / (could + _PRIOR_ROWS)
    return (stays.cumprod(2) / stays)[at]


def _chance_of_swab(ward: pd.DataFrame, when: Ints, stayed: Floats) -> Floats:
    needed = ward["needed_swab"].to_numpy()
    at = when, np.digitize(ward["days_since_swab"], _SINCE_SWAB)
    shape = when.max() + 1, len(_SINCE_SWAB) + 1
    due, missed = (_so_far(at, shape, stayed * each) for each in (needed, ward["unswabbed"]))
    usual = missed.sum(1, keepdims=True) / (due.sum(1, keepdims=True) + 1)
    chance = 1 - (missed + _PRIOR_ROWS * usual) / (due + _PRIOR_ROWS)
    return np.where(needed, np.maximum(chance[at], _LEAST_SWABBED), 1)


def _so_far(at: tuple[Ints, ...], shape: tuple[int, ...], values: Floats | pd.Series) -> Floats:
    """Sums by cell, running along the first axis."""
    sums = np.bincount(np.ravel_multi_index(at, shape), values, np.prod(shape))
    return sums.reshape(shape).cumsum(0)
