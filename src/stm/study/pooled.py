"""Several cohorts as one task, to train on some and test on another."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.graphs.snapshot_graph import SnapshotGraph
from stm.data.graphs.stay_graph import StayGraph
from stm.data.targets.task import Task, View
from stm.errors import InputError
from stm.settings import Settings


class _NoRecord:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise InputError(
            "This model reads task.record itself, and several cohorts have no one record. "
            "Read it in a function that you give to task.view, which is called for each cohort."
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledTask(Task):
    """Each cohort's features and graph are built as if it were alone, and then laid end to end.

    So no cohort's results reach another's inputs, and ids need not differ between them. Only the
    `parts` have a `record`, and `cohort` is that of the last, which is the one that is tested.
    """

    tasks: tuple[Task, ...]

    @classmethod
    def joining(cls, tasks: Sequence[Task]) -> Self:
        *others, tested = tasks
        for other in others:
            other.refuse_biased_export()
            _refuse_if_shared(other, tested)
        tables = [
            task.rows.assign(**{c: f"{k}|" + task.rows[c] for c in ("group", "target_id")})
            for k, task in enumerate(others)
        ]
        rows = _stacked([*tables, tested.rows], _shifts(tasks))[tested.rows.columns]
        rows = rows.fillna(dict.fromkeys(rows.filter(regex="^stratum_"), False))
        theirs = (note for task in others for note in task.cohort.origin.notes)
        notes = tuple(dict.fromkeys([*tested.notes, *(f"Trained on. {note}" for note in theirs)]))
        return cls(cast(Any, _NoRecord()), tested.settings, rows, notes, tasks=tuple(tasks))

    @property
    def parts(self) -> tuple[Task, ...]:
        return self.tasks

    @property
    def overlap(self) -> int:
        return self.tasks[-1].overlap

    @cached_property
    def owners(self) -> Ints:
        shifts = _shifts(self.tasks)["entity"]
        return np.concatenate([t.owners + s for t, s in zip(self.tasks, shifts, strict=True)])

    def refuse_biased_export(self) -> None:
        self.tasks[-1].refuse_biased_export()

    def changed(self, **fields: Any) -> Self:
        settings: Settings = fields.get("settings", self.settings)
        tasks = tuple(task.changed(settings=settings) for task in self.tasks)
        return replace(super().changed(**fields), tasks=tasks)

    def view(self, build: Callable[..., View], *arguments: Hashable) -> View:
        key = (build, *arguments)
        if key not in self._views:
            self._views[key] = self._joined([task.view(build, *arguments) for task in self.tasks])
            for task in self.tasks:
                self.groups.update(task.groups)
        return self._views[key]

    def _joined(self, views: list[Any]) -> Any:
        first, shifts = views[0], _shifts(self.tasks)
        if isinstance(first, pd.DataFrame):
            return _stacked(views, {"entity": shifts["entity"]})
        if isinstance(first, np.ndarray):
            return np.concatenate(views)
        if isinstance(first, tuple):
            joined = [self._joined(list(parts)) for parts in zip(*views, strict=True)]
            return getattr(first, "_make", tuple)(joined)
        if isinstance(first, StayGraph):
            edges = _moved([view.edge_index for view in views], shifts["node"])
            return replace(first, edge_index=edges)
        if isinstance(first, SnapshotGraph):
            starts = _starts([len(view.nodes) for view in views])
            shifts["snapshot"] = _starts([view.nodes["snapshot"].nunique() for view in views])
            return SnapshotGraph(
                _stacked([view.nodes for view in views], shifts),
                _moved([view.edges for view in views], starts),
                _moved([view.node_of_row for view in views], starts),
                first.linked,
            )
        if isinstance(first, dict) and all(isinstance(v, pd.DataFrame) for v in first.values()):
            starts = _starts([sum(map(len, view.values())) for view in views])
            return {
                name: pd.concat(
                    view[name].set_axis(view[name].index + start)
                    for view, start in zip(views, starts, strict=True)
                )
                for name in first
            }
        raise InputError(
            f"This model builds a {type(first).__name__} from a cohort, and several of those "
            "cannot be joined. Train it on one cohort, and score it on others with stm evaluate."
        )


def _starts(sizes: Sequence[int]) -> Ints:
    return np.cumsum([0, *sizes[:-1]])


def _shifts(tasks: Sequence[Task]) -> dict[str, Ints]:
    """Where each cohort's codes and positions start, by the name of the columns that hold them."""
    return {
        "entity": _starts([len(task.record.entities.kind) for task in tasks]),
        "row": _starts([len(task.rows) for task in tasks]),
        "node": _starts([len(getattr(task, "nodes", ())) for task in tasks]),
    }


def _moved(positions: Sequence[Any], starts: Ints) -> Ints:
    """-1 stays, since it stands for none."""
    pairs = zip(positions, starts, strict=True)
    return np.concatenate([np.where(each < 0, -1, each + start) for each, start in pairs], axis=-1)


def _stacked(tables: Sequence[pd.DataFrame], shifts: dict[str, Ints]) -> pd.DataFrame:
    moved = {
        name: _moved([table[name] for table in tables], starts)
        for name, starts in shifts.items()
        if name in tables[0]
    }
    return pd.concat(tables, ignore_index=True).assign(**moved)


def _refuse_if_shared(other: Task, tested: Task) -> None:
    """Unrelated cohorts may have ids and dates in common, but do not then agree on positives."""
    both = other.rows[["target_id", "label"]].merge(
        tested.rows[["target_id", "label"]], on="target_id"
    )
    positives = both[["label_x", "label_y"]].dropna().sum(axis=1)
    agreed, either = (positives == 2).sum(), (positives > 0).sum()
    if other.fingerprint == tested.fingerprint or agreed >= max(0.9 * either, 3):
        raise InputError(
            "A cohort to train on holds targets of the cohort to test on, with the same ids, dates "
            "and results. Leave it out, or split that hospital by time."
        )
