"""Forecasts: whether a patient with no known positive has a first one within the horizon."""

from typing import Self

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import NEVER, day_of, result_known_day
from stm.data.record.as_of import AsOfIndex
from stm.data.record.export_day import export_day
from stm.data.record.record import Record
from stm.data.record.results import AWAITED_DAYS
from stm.data.targets.censoring import censoring_weights
from stm.data.targets.swab import refuse_only_positives
from stm.data.targets.task import Task, target_rows
from stm.errors import InputError
from stm.settings import Settings

LAST_ROUND_DAYS = 7
"""A negative label needs a swab in this many last days of the window, as in a weekly round."""

MAX_ROWS = 5_000_000


class ForecastTask(Task):
    """A row for each morning on which a patient is present and has no known positive.

    Its window is that day and the next `target.horizon_days` - 1. It has no label if it is
    censored, and its `weight` then goes to the rows like it that were followed.
    """

    description = (
        "A target was one patient with no known positive, on one morning. It was positive if a "
        "first positive was sampled within the horizon, and negative if the patient stayed "
        "throughout and had a negative swab in its last week. The others were censored, and "
        "training and scores were weighted by the inverse of the chance of being followed."
    )

    @classmethod
    def of(cls, record: Record, settings: Settings) -> Self:
        end = min(export_day(record.cohort), record.horizon + 1)
        rows = _mornings(record, settings, end)
        followed = _follow(record, settings, rows, end)
        weight = censoring_weights(followed, _horizon(settings))
        label = followed["positive"].astype(float).where(weight > 0).reindex(rows.index)
        rows = rows.assign(
            label=label,
            known_day=followed["known_day"].reindex(rows.index, fill_value=NEVER),
            weight=weight.reindex(rows.index, fill_value=0.0),
        )
        return cls(record, settings, rows, _notes(settings, followed, weight))

    @classmethod
    def on_day(
        cls, record: Record, settings: Settings, day: int, occasion: dict[str, str | None]
    ) -> Self:
        rows = _mornings(record, settings, day + 1, everyone_on=day)
        note = (
            f"Each risk is of a first positive within {_horizon(settings)} days, if the patient "
            "stays and is swabbed, and no swab that is awaited turns out positive."
        )
        return cls(record, settings, rows, (note,))

    @property
    def overlap(self) -> int:
        return _horizon(self.settings)

    def refuse_biased_export(self) -> None:
        refuse_only_positives(self.record)


def _horizon(settings: Settings) -> int:
    assert settings.target.horizon_days
    return settings.target.horizon_days


def _mornings(
    record: Record, settings: Settings, end: int, everyone_on: int = NEVER
) -> pd.DataFrame:
    census = record.census[record.census["day"] < end]
    known = record.results.known(census["entity"].to_numpy(), census["day"].to_numpy())
    asked = census[(known.days_positive == 0) | (census["day"] == everyone_on)]
    if len(asked) > MAX_ROWS:
        raise InputError(
            f"A forecast for each patient and day makes {len(asked):,} targets; the limit is "
            f"{MAX_ROWS:,}. Use fewer wards or a shorter period."
        )
    gaps = pd.array([None] * len(asked), dtype="str")
    asked = asked.sort_values(["day", "entity"]).assign(
        label=np.nan, known_day=NEVER, condition=gaps, cleaning=gaps
    )
    rows = target_rows(record, settings, asked)
    return rows.assign(eligible=rows["eligible"] & ~rows["known_positive"])


def _follow(record: Record, settings: Settings, rows: pd.DataFrame, end: int) -> pd.DataFrame:
    """What became of each row whose window is over and reported, as `censoring_weights` takes."""
    horizon = _horizon(settings)
    rows = rows[rows["eligible"] & (rows["day"] + horizon <= end)]
    entity, day = rows["entity"].to_numpy(), rows["day"].to_numpy()
    last, swabs = day + horizon - 1, record.swabs

    def extreme(which: pd.DataFrame, column: str, days: int, how: np.ufunc, otherwise: int) -> Ints:
        """Over the patient's swabs of the last `days` days, up to the end of the window."""
        index = AsOfIndex(which["entity"].to_numpy(), which["day"].to_numpy())
        row, swab = index.recent(entity, last, days)
        found = np.full(len(entity), otherwise)
        how.at(found, row, which[column].to_numpy()[swab])
        return found

    reach = horizon + AWAITED_DAYS
    delay = record.cohort.options.result_delay_days * (settings.target.results_known == "reported")
    reported = extreme(_specimens(record, settings), "known", reach, np.maximum, -NEVER)
    known_day = np.maximum(last + 1 + delay, reported)

    positives, screens = swabs[swabs["result"] == 1], swabs[~swabs["culture"]]
    first = extreme(positives, "day", reach, np.minimum, NEVER)
    by_screen = extreme(positives[~positives["culture"]], "day", reach, np.minimum, NEVER) == first
    stays_to = np.minimum(_last_morning(record)[record.census_row(entity, day)], last)
    positive, last_round = first <= stays_to, min(horizon, LAST_ROUND_DAYS)
    swabbed = extreme(screens, "day", last_round, np.maximum, -NEVER) > -NEVER
    taken = AsOfIndex(screens["entity"].to_numpy(), screens["day"].to_numpy() + 1)
    followed = {
        "known_day": known_day,
        "ward": rows["ward"],
        "days_in_hospital": day - pick(record.stays["admitted"], rows["stay"].to_numpy(), -NEVER),
        "days_since_swab": day - pick(screens["day"], taken.latest(entity, day), -NEVER),
        "days": np.minimum(first, stays_to) - day + 1,
        "positive": positive,
        "left": ~positive & (stays_to < last),
        "unswabbed": ~positive & (stays_to == last) & ~swabbed,
        "needed_swab": ~positive | (by_screen & (first > last - last_round)),
    }
    # One whose awaited swab was positive had turned before the window began.
    return pd.DataFrame(followed, rows.index)[(known_day < NEVER) & (first >= day)]


def _specimens(record: Record, settings: Settings) -> pd.DataFrame:
    """With those that the record leaves out, so that no label is known sooner for its value."""
    every = record.cohort.swabs
    delay = record.cohort.options.result_delay_days
    columns = {
        "entity": record.entities.subjects(every),
        "day": day_of(every["sampled_at"]),
        "known": result_known_day(every, delay, settings.target.results_known),
    }
    return pd.concat([pd.DataFrame(columns), record.swabs[list(columns)]])


def _last_morning(record: Record) -> Ints:
    """For each row of the census, the last day of that unbroken spell in hospital."""
    entity, day = (record.census[name].to_numpy() for name in ("entity", "day"))
    ends = np.flatnonzero(np.r_[(np.diff(entity) != 0) | (np.diff(day) != 1), True][: len(day)])
    return day[ends[np.searchsorted(ends, np.arange(len(day)))]]


def _notes(settings: Settings, followed: pd.DataFrame, weight: pd.Series) -> tuple[str, ...]:
    effective = weight.sum() ** 2 / max((weight**2).sum(), 1e-9)
    return (
        f"These are forecasts of a first positive within {_horizon(settings)} days. Of "
        f"{len(followed):,} patient-mornings, {followed['left'].sum():,} were censored as the "
        f"patient left, and {followed['unswabbed'].sum():,} for want of a swab. The other "
        f"{(weight > 0).sum():,} are weighted to stand for them, and are worth about "
        f"{effective:,.0f} of equal weight. One first positive labels several mornings.",
    )
