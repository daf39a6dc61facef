"""What may stand in a file that is shared: nothing that belongs to fewer than five patients."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

LEAST_PATIENTS = 5


def patients_of(values: pd.Series, owners: ArrayLike) -> pd.Series:
    """How many different owners each value has. Gaps are no value, and no owner."""
    pairs = pd.DataFrame({"value": values.array, "owner": np.asarray(owners)})
    return pairs.dropna().drop_duplicates()["value"].value_counts(sort=False).sort_index()


def is_record_number(values: np.ndarray, owners: ArrayLike) -> bool:
    """Whether numbers are long, whole and nearly all one patient's, like ids and birth dates."""
    known = values[~np.isnan(values)]
    if not len(known) or ((known < 10_000) | (known % 1 != 0)).mean() > 0.1:
        return False
    return bool(
        (patients_of(pd.Series(values), owners) < LEAST_PATIENTS).mean() > 0.9
        and (known % 100 != 0).any()
    )


def grid_for(spread: float) -> float:
    """A round step, 1, 2 or 5 times a power of ten, of between a tenth and a quarter of `spread`.

    A median or a percentile is often one patient's own value. Rounded to this step it is nobody's.
    """
    power = 10.0 ** math.floor(math.log10(spread / 4))
    return max(step * power for step in (1, 2, 5) if step * power <= spread / 4 * (1 + 1e-9))


def rounded(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.12g}")
