"""Which stays are in one place at one time. A stay covers its start, and not its end."""

import numpy as np
import pandas as pd

from stm.arrays import Ints


def timeline(place: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Starts and ends on one line that runs through each place in turn."""
    times, order = np.unique(np.r_[start, end], return_inverse=True)
    offset = pd.factorize(place, sort=True)[0] * len(times)
    return offset + order[: len(start)], offset + order[len(start) :]


def count_companions(stays: pd.DataFrame, counted: np.ndarray) -> Ints:
    """How many stays of other patients overlap each stay in its ward, for each column of flags."""
    ward, start, end = (stays[name].to_numpy() for name in ("ward", "start", "end"))
    own = stays.groupby(["ward", "entity"], sort=False).ngroup().to_numpy()
    lasts = start < end
    totals = np.zeros(counted.shape, np.int64)
    for place, sign in ((ward, 1), (own, -1)):
        first, last = timeline(place, start, end)
        for column, flags in enumerate(counted.T & lasts):
            arrived = np.searchsorted(np.sort(first[flags]), last)
            left = np.searchsorted(np.sort(last[flags]), first, side="right")
            totals[:, column] += sign * lasts * (arrived - left)
    return totals
