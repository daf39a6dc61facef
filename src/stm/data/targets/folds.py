"""Nested folds. A fold's training side depends on nothing that was unknown when the fold starts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.time_rule import NEVER, parse_day
from stm.data.targets.task import Task
from stm.errors import InputError

_INNER_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in `task.rows`."""

    train: Ints
    validate: Ints


@dataclass(frozen=True, eq=False)
class Fold:
    """An outer fold. The final fit is a fold with no test rows.

    `start` and `end` are the first test day and the day after the last; both are `NEVER` for the
    final fit and where the split is not by time. `ward` is the one that is held out, if any.
    """

    number: int
    train: Ints
    test: Ints
    inner: tuple[Split, ...]
    start: int = NEVER
    end: int = NEVER
    ward: str | None = None

    @property
    def validated(self) -> Ints:
        """The inner folds' validation rows, pooled."""
        return np.concatenate([self.test[:0], *(split.validate for split in self.inner)])


def split_kind(task: Task) -> str:
    if task.settings.cv.split != "auto":
        return task.settings.cv.split
    return "patient" if task.cohort.origin.shifted_dates else "time"


def outer_folds(task: Task) -> list[Fold]:
    splitters = {"time": _by_time, "ward": _by_ward, "cohort": _by_cohort}
    folds = splitters.get(split_kind(task), _by_lot)(task)
    folds = [fold for fold in folds if len(fold.test)]
    if not any(len(fold.train) for fold in folds):
        raise InputError(
            "No test fold has both results to score and earlier results to learn from. "
            "Validation needs swabs from several dates; check cv.test_starts if you set it. "
            "For risks without training, run: stm predict model=stm_gnn_pretrained data.path=..."
        )
    return folds


def final_fold(task: Task) -> Fold:
    return fold_of(task, _sampled(task, task.labelled), NEVER)


def fold_of(task: Task, train: Ints, start: int) -> Fold:
    """A fold with nothing to test, whose training rows are all known on the day `start`."""
    return Fold(-1, train, train[:0], _inner(task, train, start), start)


def _by_time(task: Task) -> list[Fold]:
    cv, rows = task.settings.cv, task.labelled
    day, known = (task.rows[name].to_numpy()[rows] for name in ("day", "known_day"))
    last = int(day.max()) + 1
    if cv.test_starts:
        starts = sorted({parse_day(date, "cv.test_starts") for date in cv.test_starts})
    elif cv.interval_days:
        candidates = np.arange(last, day.min(), -cv.interval_days)[:0:-1]
        shares = 1 - np.searchsorted(np.sort(day), candidates) / len(day)
        starts = candidates[
            np.abs(shares - cv.test_share).argmin() if len(shares) else 0 :
        ].tolist()
    else:
        starts = _equal_parts(day, cv.test_share, cv.folds)
    folds = []
    for number, (start, end) in enumerate(pairwise([*starts, last])):
        train, test = _sampled(task, rows[known <= start]), rows[(day >= start) & (day < end)]
        folds.append(Fold(number, train, test, _inner(task, train, start), start, min(end, last)))
    return folds


def _equal_parts(day: Ints, share: float, parts: int) -> list[int]:
    """The days that cut the last `share` of the rows into parts of about equal size."""
    cuts = np.linspace(1 - share, 1, parts, endpoint=False)
    return np.unique(np.quantile(day, cuts, method="lower")).tolist()


def _inner(task: Task, rows: Ints, start: int) -> tuple[Split, ...]:
    cv = task.settings.cv
    if not len(rows):
        return ()
    if split_kind(task) != "time":
        # Dev sets are as large as test sets, so one fold with a fifth held out is 60/20/20.
        share = min(
            cv.test_share / cv.folds / (1 - cv.test_share / cv.folds), 1 / (cv.inner_folds + 1)
        )
        lots = _lots(task, rows, salt=1)
        held = [(lots >= k * share) & (lots < (k + 1) * share) for k in range(cv.inner_folds)]
        splits = [Split(rows[~mask], rows[mask]) for mask in held]
    else:
        day, known = (task.rows[name].to_numpy()[rows] for name in ("day", "known_day"))
        end = min(start, int(day.max()) + 1) if start == NEVER else start
        if cv.interval_days:
            intervals = np.unique((day - end) // cv.interval_days)[-cv.inner_folds :]
            starts = (end + intervals * cv.interval_days).tolist()
        else:
            starts = _equal_parts(day, _INNER_SHARE, cv.inner_folds)
        splits = [
            Split(rows[known <= first], rows[(day >= first) & (day < stop)])
            for first, stop in pairwise([*starts, end])
        ]
    return tuple(split for split in splits if len(split.train) and len(split.validate))


def _lots(task: Task, rows: Ints, salt: int) -> np.ndarray:
    """A draw in [0, 1) for each row, shared by a subject's rows unless the split is at random.

    Draws depend on the id alone, and not on the seed, so runs with different seeds can be paired.
    """
    ids = task.rows["target_id" if split_kind(task) == "random" else "group"].iloc[rows]
    hashes = pd.util.hash_pandas_object(ids, index=False, hash_key=f"{salt:016d}")
    return (hashes.to_numpy() >> np.uint64(11)) / 2.0**53


def _sampled(task: Task, rows: Ints) -> Ints:
    """Those of the subjects that `cv.train_share` keeps. A larger share keeps them too."""
    share = task.settings.cv.train_share
    if share == 1:
        return rows
    return rows[_lots(task, rows, salt=2 + task.settings.seed % 10**15) < share]


def _untimed(task: Task, number: int, train: Ints, test: Ints, ward: str | None = None) -> Fold:
    if task.settings.cv.test_starts:
        raise InputError("cv.test_starts needs a split by time. Remove it, or set cv.split=time.")
    train = _sampled(task, train)
    return Fold(number, train, test, _inner(task, train, NEVER), ward=ward)


def _by_lot(task: Task) -> list[Fold]:
    cv, rows = task.settings.cv, task.labelled
    part = _lots(task, rows, salt=0) // (cv.test_share / cv.folds)
    return [_untimed(task, k, rows[part != k], rows[part == k]) for k in range(cv.folds)]


def _by_ward(task: Task) -> list[Fold]:
    """Nobody who was ever on the ward is trained on, wherever their targets lie."""
    record, rows = task.record, task.labelled
    ward, entity = (task.rows[name].to_numpy()[rows] for name in ("ward", "entity"))
    wards = np.unique(ward[ward >= 0])
    if len(wards) < 2:
        raise InputError(
            f"cv.split=ward needs targets on two wards or more, and these are on {len(wards)}. "
            "Give ward_id in stays or swabs, or use another split."
        )
    seen = pd.concat(each[["entity", "ward"]] for each in (record.stays, record.swabs, task.rows))
    folds = []
    for number, (code, name) in enumerate(zip(wards, record.entities.names(wards), strict=True)):
        its_own = seen["entity"][seen["ward"] == code].unique()
        others = ~np.isin(entity, its_own) & ~np.isin(task.owners[rows], its_own)
        folds.append(_untimed(task, number, rows[others], rows[ward == code], name))
    if not any(len(fold.train) for fold in folds):
        raise InputError(
            "Each ward shares all its patients with the others, so none can be held out."
        )
    return folds


def _by_cohort(task: Task) -> list[Fold]:
    if len(task.parts) < 2:
        raise InputError(
            "cv.split=cohort needs other cohorts to train on. Name them, as in train_on=[a,b], or "
            "hold each out in turn: -m data.path=a,b,c"
        )
    rows = task.labelled
    tested = rows >= len(task.rows) - len(task.parts[-1].rows)
    return [_untimed(task, 0, rows[~tested], rows[tested])]
