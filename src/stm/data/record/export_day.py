"""The day on which an export was made, told from its rows. Some of them are plans or slips."""

import numpy as np

from stm.arrays import Ints
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import NEVER, day_of, known_day
from stm.errors import InputError

LONGEST_SILENCE = 366
"""How many days after an export its cohort can still be asked about."""
_WEEK, _MONTH, _MONTHS = 7, 28, 150
_ENOUGH_DAYS = 20
_STRAY_SHARE = 0.05


def export_day(cohort: Cohort) -> int:
    """The first day on which all that had really happened is known.

    Admissions and discharges can be booked, so swabs, results, observations and contacts set the
    date. Later moves count only while they go on at about their usual pace.
    """
    swabs, stays = cohort.swabs, cohort.stays
    done = _dated(
        day_of(swabs["sampled_at"]) + 1,
        day_of(swabs["reported_at"]) + 1,
        known_day(cohort.observations["observed_at"]),
        known_day(cohort.contacts["contact_at"]),
    )
    starts, ends = _dated(known_day(stays["start"])), _dated(known_day(stays["end"]))
    if not len(done) and not len(starts):
        raise InputError("The cohort has no swab and no stay, so no one is known to be present.")
    days = np.unique(_without_strays(done if len(done) else starts))
    last, moves = int(days[-1]), np.unique(np.r_[starts, ends])
    # Swabs may come in weekly rounds, and then a week of moves follows the last of them.
    pause = np.diff(days[-_ENOUGH_DAYS:]).max() - 1 if len(days) >= _ENOUGH_DAYS else _WEEK
    later = moves[moves > last]
    real = later <= last + min(pause, _MONTH)
    real |= _keeps_pace(starts, last, later) & _keeps_pace(ends, last, later)
    return int(later[real].max(initial=last))


def list_day(cohort: Cohort) -> int:
    """The export's day or, if every stay has ended by then, the last with anyone present."""
    day, stays = export_day(cohort), cohort.stays
    ends = known_day(stays["end"])[known_day(stays["start"]) <= day]
    return int(min(day, ends.max() - 1)) if len(ends) else day


def _dated(*days: Ints) -> Ints:
    joined = np.sort(np.concatenate(days))
    return joined[joined < NEVER]


def _without_strays(days: Ints) -> Ints:
    """Less a few that lie long after all the others, as a mistyped year or month does."""
    distinct = np.unique(days)
    gaps = np.diff(distinct)
    usual = np.maximum.accumulate(np.r_[0, gaps[:-1]])[: len(gaps)]
    established = np.arange(len(gaps)) >= _ENOUGH_DAYS
    long = gaps > np.where(established, np.clip(4 * usual, _MONTH, _MONTHS), _MONTHS)
    kept = np.searchsorted(days, distinct[:-1], side="right")
    few = (len(days) - kept <= max(2, _STRAY_SHARE * len(days))) & (kept >= 2 * (len(days) - kept))
    # Sampling that resumes for days on end after a pause is real.
    brief = len(gaps) - np.arange(len(gaps)) <= 3
    return days[: kept[long & few & brief].min(initial=len(days))]


def _keeps_pace(moves: Ints, last: int, later: Ints) -> np.ndarray:
    """Whether, up to each later day, these moves are at least half as frequent as before."""
    before = np.searchsorted(moves, last, side="right")
    recent = before - np.searchsorted(moves, last - 3 * _MONTH, side="right")
    pace = recent / np.clip(last - moves[0] if before else 1, 1, 3 * _MONTH)
    upto = np.searchsorted(moves, later, side="right")
    # The last stretch must keep the pace too, or a busy month would carry a far booking with it.
    window = np.minimum(later - last, max(_WEEK, 6 / max(pace, 1e-3)))
    lately = upto - np.searchsorted(moves, later - window, side="right")
    return (upto - before >= np.maximum(pace * (later - last) / 2, 3)) & (
        lately >= pace * window / 2
    )
