"""Levels that follow the results day by day, so that no calibration is frozen in a quiet spell."""

import numpy as np
from scipy.special import expit, logit

from stm.arrays import Floats, Ints
from stm.data.features.levels import MEMORY, sums_so_far
from stm.data.targets.folds import split_kind
from stm.data.targets.task import Task
from stm.settings import Settings
from stm.study.calibration import DIGITS

_HALF_LIFE = 7
_CHANCE = 2.0
"""The squared gap, in standard errors, that is put down to chance and moves nothing."""


def follows(task: Task, settings: Settings) -> bool:
    # A positive stay is known sooner than a negative one, so the latest stays' labels mislead.
    # The latest forecasts' labels are weeks old.
    of_swabs = settings.target.unit != "stay" and not settings.target.horizon_days
    return settings.calibration.daily and split_kind(task) == "time" and of_swabs


def recent_rows(task: Task, rows: Ints) -> Ints:
    """The targets whose results bear on the levels of `rows`."""
    day, known = task.rows["day"].to_numpy()[rows], task.rows["known_day"].to_numpy()[task.labelled]
    return task.labelled[(known <= day.max()) & (known > day.min() - MEMORY * _HALF_LIFE)]


def following(task: Task, rows: Ints, risk: Floats, past: Ints, past_risk: Floats) -> Floats:
    """Move each risk by as much as its node type has lately been more, or less, often positive."""
    like = task.rows["stratum_clinical"].to_numpy(np.int64)
    day, earlier = task.rows["day"].to_numpy()[rows], task.rows.iloc[past]
    values = np.stack([earlier["label"].to_numpy() - past_risk, past_risk * (1 - past_risk)])
    known = earlier["known_day"].to_numpy()
    gap, variance = sums_so_far(known, values, like[past], like[rows], day, _HALF_LIFE)
    beyond = gap * np.maximum(1 - _CHANCE * (variance + 0.5) / (gap**2 + 1e-9), 0)
    # For rare positives this is the log of observed over expected.
    shift = np.sign(beyond) * np.log1p(np.abs(beyond) / (variance + 0.5))
    return expit(logit(risk) + shift).round(DIGITS)
