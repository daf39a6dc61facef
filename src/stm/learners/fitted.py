"""A learner with its state: tuned and fitted on one fold, saved, and opened again."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stm.arrays import Floats, Ints
from stm.catalogue import names
from stm.data.features.blocks import find_block
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.class_weights import for_rows, prior_log_odds
from stm.learners.learner import Learner
from stm.learners.spec import ModelSpec, model_spec
from stm.learners.tuning import CURVE_COLUMNS, tune
from stm.memory import release_memory
from stm.output import read_json, write_json


@dataclass(frozen=True, eq=False)
class Model:
    """A learner's state, which is None if its training rows had only one class.

    Attributes:
        priors: log-odds by node type, which stand in for all but the types in `learnt`.
    """

    spec: ModelSpec
    learner: Learner[Any, Any]
    state: Any
    priors: dict[str, float]
    learnt: tuple[str, ...]

    @classmethod
    def unfitted(cls, spec: ModelSpec, device: str) -> "Model | None":
        """For a model that can predict before it has seen any of the cohort."""
        learner, priors = spec.learner(device), {"clinical": 0.0, "environmental": 0.0}
        state = learner.unfitted(spec.params)
        return None if state is None else cls(spec, learner, state, priors, tuple(priors))

    def knows(self, task: Task, rows: Ints) -> Any:
        """Whether each row is of a kind of subject that the model has learnt of."""
        return np.isin(NODE_TYPES, self.learnt)[task.node_types[rows]]

    def logits(self, task: Task, rows: Ints) -> Floats:
        logits, known = for_rows(task, self.priors, rows).copy(), self.knows(task, rows)
        if self.state is not None and known.any():
            logits[known] = self.learner.predict(self.state, task, rows[known])
        return logits

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        if self.state is not None:
            self.learner.save(self.state, folder)
        spec = self.spec
        about = {
            "name": spec.name,
            "built_in": spec.built_in,
            "features": spec.features,
            "blend_with": (spec.blend_with and model_spec(spec.blend_with).built_in)
            or bool(spec.blend_with),
            "fed_by": (spec.fed_by and model_spec(spec.fed_by).built_in) or bool(spec.fed_by),
            "pretrained": bool(spec.pretrained),
            "fitted": self.state is not None,
            "priors": self.priors,
            "learnt": self.learnt,
        }
        write_json(about, folder / "about.json")

    @classmethod
    def load(cls, folder: Path, own: ModelSpec | None, device: str) -> "Model":
        """`own` is the user's model, named again: nothing in the files chooses what code is run."""
        about = read_json(folder / "about.json")
        spec, parts = saved_spec(about, own), dict[str, Any]()
        for key in ("blend_with", "fed_by"):
            part = (
                about[key]
                if about[key] in names("model")
                else about[key] and getattr(own, key, None)
            )
            if about[key] and not part:
                raise _name_again(about)
            parts[key] = part or None
        for name in set(about["features"] or ()) - {
            "usual",
            *(getattr(own, "features", None) or ()),
        }:
            find_block(name, may_import=False)
        # The model holds its own copy of any pretrained weights.
        parts["pretrained"] = "saved" if about.get("pretrained") else None
        return cls.opened(replace(spec, features=about["features"], **parts), about, folder, device)

    @classmethod
    def opened(cls, spec: ModelSpec, about: dict[str, Any], folder: Path, device: str) -> "Model":
        learner = spec.learner(device)
        state = learner.load(folder) if about["fitted"] else None
        return cls(spec, learner, state, numbers(about["priors"]), tuple(about["learnt"]))


def saved_spec(about: dict[str, Any], own: ModelSpec | None) -> ModelSpec:
    if about["built_in"] not in names("model"):
        if own is None:
            raise _name_again(about)
        return own
    spec = model_spec(about["built_in"])
    if own is not None and own.target_name != spec.target_name:
        raise InputError(f"This run's model is {about['name']}. Leave out model=, or run=.")
    return spec


def _name_again(about: dict[str, Any]) -> InputError:
    return InputError(
        f"'{about['name']}' is not one of stm's models, and a saved model never chooses what code "
        "is run. Name it again: model=PATH/TO/ITS.yaml"
    )


def numbers(saved: dict[str, Any]) -> dict[str, float]:
    if not all(map(math.isfinite, saved.values())):
        raise ValueError("it holds a value that is not a number")
    return {name: float(value) for name, value in saved.items()}


@dataclass(frozen=True, eq=False)
class Fit:
    """`inner_logits` are for `fold.validated`, from fits that had not seen those rows."""

    model: Model
    inner_logits: Floats
    params: dict[str, Any]
    trials: pd.DataFrame
    passes: int = 0
    seconds: float = 0.0
    curves: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CURVE_COLUMNS))


_FITS: WeakKeyDictionary[Fold, list[tuple[ModelSpec, Fit]]] = WeakKeyDictionary()


def fit(task: Task, fold: Fold, spec: ModelSpec, device: str) -> Fit:
    """Tune and refit, once for a fold, however many combinations the model is part of."""
    done = _FITS.setdefault(fold, [])
    if not any(spec == other for other, _ in done):
        done.append((spec, _fit(task, fold, spec, device)))
    return next(found for other, found in done if other == spec)


def _fit(task: Task, fold: Fold, spec: ModelSpec, device: str) -> Fit:
    started, learner = time.perf_counter(), spec.learner(device)
    priors, train = (
        prior_log_odds(task, fold.train),
        task.rows[["node_type", "label"]].iloc[fold.train],
    )
    learnt = sorted(train["node_type"].unique()) if learner.needs_labels else priors
    model = Model(spec, learner, None, priors, tuple(learnt))
    if learner.needs_labels and not 0 < train["label"].sum() < len(train):
        return Fit(model, model.logits(task, fold.validated), {}, pd.DataFrame())
    # Building the learner has loaded its libraries, whose threads can only then be limited.
    with threadpool_limits(1):
        data = learner.prepare(task, fold, spec.params)
        release_memory()
        tuned = tune(task, fold, spec, learner, data)
        release_memory()
        state, passes = learner.fit(data, tuned.best.trial)
    del data
    release_memory()
    params, seconds = dict(tuned.best.trial.params), time.perf_counter() - started
    refit = [("refit", None, True, k, loss, math.nan) for k, loss in enumerate(learner.losses, 1)]
    return Fit(
        replace(model, state=state),
        tuned.best.logits,
        params,
        tuned.trials,
        tuned.passes + passes,
        seconds,
        pd.DataFrame([*tuned.curves, *refit], columns=CURVE_COLUMNS),
    )
