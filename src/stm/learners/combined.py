"""Learners that wrap learners. A model's config asks for one with `blend_with` or `fed_by`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from stm.arrays import Floats, Ints
from stm.data.targets.folds import Fold, fold_of
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.evaluation.metrics import surprise
from stm.learners.fitted import Fit, Model, fit, numbers
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.spec import ModelSpec
from stm.learners.tabular import TabularLearner
from stm.output import read_json, write_json

_WEIGHTS = np.linspace(0, 1, 11)
_RELUCTANCE = 15.0
"""The inner folds' total log loss that a blend's second model must save to take over altogether."""

Fits = tuple[Task, Fold, Fit, Fit]


@dataclass(frozen=True, eq=False)
class Pair:
    """`weight` is the second model's share of a blend's log-odds."""

    first: Model
    second: Model
    weight: float = 0.0


class Combination(Learner[Fits, Pair]):
    def __init__(self, parts: Sequence[ModelSpec], device: str = "cpu") -> None:
        super().__init__(device)
        self.parts, self.learners = parts, [part.learner(device) for part in parts]
        self.uses_graph = any(each.uses_graph for each in self.learners)

    def view(self, task: Task, params: Mapping[str, Any]) -> tuple[object, ...]:
        views = [
            each.view(task, part.params)
            for each, part in zip(self.learners, self.parts, strict=True)
        ]
        return tuple(one for view in views for one in (view if isinstance(view, tuple) else [view]))

    def share(self, task: Task, params: Mapping[str, Any]) -> None:
        for each, part in zip(self.learners, self.parts, strict=True):
            each.share(task, part.params)

    def graph_kind(self, task: Task, params: Mapping[str, Any]) -> str:
        return self.learners[0].graph_kind(task, self.parts[0].params)

    def feature_group(self, task: Task, feature: str) -> str:
        # One part names the groups, so that what both use is shuffled once.
        return self.learners[0].feature_group(task, feature)

    def fit(self, data: Fits, trial: Trial) -> tuple[Pair, int]:
        return Pair(data[2].model, data[3].model, trial.params.get("blend", 0.0)), 0

    def save(self, state: Pair, folder: Path) -> None:
        state.first.save(folder / "0")
        state.second.save(folder / "1")
        write_json({"weight": state.weight}, folder / "pair.json")

    def load(self, folder: Path) -> Pair:
        first, second = (
            Model.load(folder / str(k), part, self.device) for k, part in enumerate(self.parts)
        )
        return Pair(first, second, **numbers(read_json(folder / "pair.json")))


class Blend(Combination):
    """The first model's log-odds, with as much of the second's as the inner folds speak for."""

    def __init__(self, parts: Sequence[ModelSpec], device: str = "cpu") -> None:
        super().__init__(parts, device)
        self.needs_labels = self.learners[0].needs_labels

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Fits:
        first, second = (fit(task, fold, part, self.device) for part in self.parts)
        return task, fold, first, second

    def validate(self, data: Fits, trials: Sequence[Trial]) -> list[Validation]:
        task, fold, first, second = data
        label = task.rows["label"].to_numpy()[fold.validated]
        mixes = first.inner_logits + _WEIGHTS[:, None] * (second.inner_logits - first.inner_logits)
        losses = (surprise(label, expit(mixes)) * task.weights[fold.validated]).sum(axis=1)
        best = (losses + _RELUCTANCE * _WEIGHTS**2).argmin()
        chosen = {**first.params, "blend": round(float(_WEIGHTS[best]), 2)}
        return [Validation(mixes[best], trial.but(**chosen)) for trial in trials]

    def predict(self, state: Pair, task: Task, rows: Ints) -> Floats:
        own = state.first.logits(task, rows)
        if not state.weight:
            return own
        return own + state.weight * state.second.knows(task, rows) * (
            state.second.logits(task, rows) - own
        )


class Stack(Combination):
    """The second model gets the first's log-odds as one more feature. It learns only from the
    rows that the inner folds held out, since the first is too sure of those it was fitted on."""

    def view(self, task: Task, params: Mapping[str, Any]) -> tuple[object, ...]:
        if not isinstance(self.learners[1], TabularLearner):
            raise InputError("model.fed_by needs a classic model to feed, such as logistic.")
        return super().view(task, params)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Fits:
        first = fit(task, fold, self.parts[0], self.device)
        later = fold_of(task, np.sort(fold.validated), fold.start)
        second = fit(
            self._fed(task, fold.validated, first.inner_logits), later, self.parts[1], self.device
        )
        # Where the second model has no held-out answer, the first's stands.
        logits = pd.Series(first.inner_logits, fold.validated, copy=True)
        logits[later.validated] = second.inner_logits
        return task, fold, first, replace(second, inner_logits=logits.to_numpy())

    def validate(self, data: Fits, trials: Sequence[Trial]) -> list[Validation]:
        return [Validation(data[3].inner_logits, trial.but(**data[3].params)) for trial in trials]

    def predict(self, state: Pair, task: Task, rows: Ints) -> Floats:
        logits = state.first.logits(task, rows)
        if state.second.state is None:
            return logits
        return state.second.logits(self._fed(task, rows, logits), rows)

    def _fed(self, task: Task, rows: Ints, logits: Floats) -> Task:
        table: Any = self.learners[1].view(task, {})
        column = np.full(len(table), np.nan)
        column[rows] = logits
        return task.replacing([(table, table.assign(earlier_stage=column))])
