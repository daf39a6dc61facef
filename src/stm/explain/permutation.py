"""Permutation importance for any model: how much worse it does with one feature shuffled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.targets.task import Task
from stm.evaluation.metrics import auroc, log_loss
from stm.explain.scored_rows import ScoredRows
from stm.study.workers import can_fork, spread

REPEATS, FEWER_REPEATS, LARGE_TASK = 10, 3, 3000
"""Among many targets, each shuffle costs more and differs less from the next."""


@dataclass(frozen=True, eq=False)
class Importance:
    """Attributes:
    repeats: `feature`, `repeat`, `auroc_drop` and `log_loss_rise`, for each shuffle.
    auroc, log_loss: with nothing shuffled.
    """

    repeats: pd.DataFrame
    auroc: float
    log_loss: float

    @property
    def table(self) -> pd.DataFrame:
        """Each feature's means and standard deviations (`_sd`), most important first."""
        scores = self.repeats.groupby("feature")[["auroc_drop", "log_loss_rise"]]
        table = scores.mean().join(scores.std().add_suffix("_sd")).sort_index(axis=1)
        return table.sort_values(["auroc_drop", "log_loss_rise"], ascending=False).reset_index()


def permutation_importance(
    scored: ScoredRows, seed: int = 0, repeats: int | None = None
) -> Importance:
    """The features are the columns of the tables that the model's learners name in `view`."""
    features, labels, weights = _Features(scored), scored.labels, scored.task.weights[scored.rows]

    def score(task: Task) -> Floats:
        risks = scored.risks(task)
        return np.array([-auroc(labels, risks, weights), log_loss(labels, risks, weights)])

    intact = score(scored.task)
    repeats = repeats or (FEWER_REPEATS if len(scored.task.rows) > LARGE_TASK else REPEATS)

    def shuffle_each(repeat: int) -> list[tuple[Any, ...]]:
        # All features get the same shuffle, so that luck does not decide between two alike.
        donors, records = features.draw(np.random.default_rng([seed, repeat])), []
        for name in features.names:
            changed = features.shuffled(name, donors)
            harm = (score(scored.task.replacing(changed)) if changed else intact) - intact
            records.append((name, repeat, *harm))
        return records

    calls = [(repeat,) for repeat in range(repeats)]
    found = spread(shuffle_each, calls, [1] * repeats, -1 if can_fork() else 1, None)
    records = [record for each in found for record in each]
    columns = ["feature", "repeat", "auroc_drop", "log_loss_rise"]
    table = pd.DataFrame(records, columns=columns).astype(dict.fromkeys(columns[2:], float))
    return Importance(table.sort_values(columns[1::-1], ignore_index=True), -intact[0], intact[1])


class _Features:
    """The views of a task that hold a model's features, each as a table for each node type."""

    def __init__(self, scored: ScoredRows) -> None:
        self._task = task = scored.task
        model = scored.parts[0][0].model
        read = model.learner.view(task, model.spec.params)
        views = {id(view): view for view in (read if isinstance(read, tuple) else [read])}
        self._views = [(view, tables) for view in views.values() if (tables := _tables(view))]
        self._groups: dict[str, set[str]] = {}
        for table in (table for _, tables in self._views for table in tables.values()):
            for name in table.columns[table.notna().any()]:
                self._groups.setdefault(model.learner.feature_group(task, name), set()).add(name)
        self.names = sorted(self._groups)
        is_scored = np.isin(np.arange(len(task.rows)), scored.rows)
        self._peers = list(task.rows.groupby(["node_type", is_scored]).indices.values())

    def draw(self, random: np.random.Generator) -> dict[int, Ints]:
        """For each table, the row that each of its rows takes the value from."""
        donors = {}
        for view, tables in self._views:
            by_target = isinstance(view, pd.DataFrame) and len(view) == len(self._task.rows)
            for table in tables.values():
                donors[id(table)] = order = np.arange(len(table))
                for peers in self._peers if by_target else [order.copy()]:
                    order[peers] = random.permutation(peers)
        return donors

    def shuffled(self, name: str, donors: dict[int, Ints]) -> list[tuple[Any, Any]]:
        """The views that change when this feature, or group of them, is shuffled; old and new."""
        swaps = []
        for view, tables in self._views:
            new = {kind: table.copy(deep=False) for kind, table in tables.items()}
            having = [(kind, c) for kind in tables for c in self._groups[name] if c in tables[kind]]
            for kind, column in having:
                new[kind][column] = tables[kind][column].array.take(donors[id(tables[kind])])
            if not all(new[kind][column].equals(tables[kind][column]) for kind, column in having):
                swaps.append((view, new.get(None, new)))
        return swaps


def _tables(view: Any) -> dict[str | None, pd.DataFrame]:
    if isinstance(view, pd.DataFrame):
        return {None: view}
    is_by_type = isinstance(view, dict) and all(
        isinstance(part, pd.DataFrame) for part in view.values()
    )
    return view if is_by_type else {}
