"""Optuna inside one outer fold, a batch of trials at a time."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from stm.arrays import Floats
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.evaluation.metrics import balanced_accuracy, log_loss
from stm.learners.class_weights import log_odds_of
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.spec import ModelSpec

CURVE_COLUMNS = ["fit", "trial", "chosen", "epoch", "training_loss", "validation_loss"]

_ROUNDS, _LARGEST_BATCH = 3, 50


@dataclass(frozen=True, eq=False)
class Tuned:
    best: Validation
    trials: pd.DataFrame
    passes: int
    curves: list[tuple[Any, ...]]


def trial_seed(task: Task, fold: Fold, trial: int) -> int:
    """From the run's seed, the fold's start and the trial, and so from nothing that comes later."""
    entropy = [task.settings.seed, fold.start % 2**32, trial]
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def inner_loss(task: Task, fold: Fold, logits: Floats) -> float:
    """The objective over the pooled inner folds; lower is better."""
    held, weights = task.rows["label"].to_numpy()[fold.validated], task.weights[fold.validated]
    loss = log_loss(held, expit(logits), weights)
    if task.settings.tuning.objective == "balanced_accuracy" and 0 < held.sum() < len(held):
        # Few rows give many ties, which the log loss breaks.
        flagged = logits >= log_odds_of(task, fold.train)
        loss = 1 - balanced_accuracy(held, flagged, weights) + 1e-3 * loss
    return loss if np.isfinite(loss) else np.inf


def tune(task: Task, fold: Fold, spec: ModelSpec, learner: Learner[Any, Any], data: Any) -> Tuned:
    """The first trial is always the model's defaults."""
    tuning = task.settings.tuning
    if not fold.inner:
        untried = Trial(spec.params, trial_seed(task, fold, 0))
        return Tuned(Validation(np.zeros(0), untried), pd.DataFrame(), 0, [])
    count = tuning.trials if spec.search and not learner.parts else 0
    batch = tuning.batch or int(np.clip(-(-count // _ROUNDS), 1, _LARGEST_BATCH))
    search = _Search(spec, batch, trial_seed(task, fold, 2**31)) if count > 1 else None
    held, weights = task.rows["label"].to_numpy()[fold.validated], task.weights[fold.validated]
    best, least, passes, log, curves = None, np.inf, 0, [], {}
    for first in range(0, max(count, 1), batch):
        numbers = range(first, min(first + batch, max(count, 1)))
        proposals = [search.propose(k) if search else {} for k in numbers]
        trials = [
            Trial({**spec.params, **proposal}, trial_seed(task, fold, k))
            for k, proposal in zip(numbers, proposals, strict=True)
        ]
        for k, outcome in zip(numbers, learner.validate(data, trials), strict=True):
            loss = inner_loss(task, fold, outcome.logits) + outcome.penalty / weights.sum()
            if search:
                search.tell(k, loss)
            if best is None or loss < least:
                best, least, chosen = outcome, loss, k
            passes += outcome.passes
            curves[k] = outcome.curve or [
                (np.nan, np.nan, log_loss(held, expit(outcome.logits), weights))
            ]
            log.append({"trial": k, "loss": loss, **outcome.trial.params})
    assert best is not None
    points = [("inner", k, k == chosen, *each) for k, curve in curves.items() for each in curve]
    return Tuned(best, pd.DataFrame(log), passes, points)


class _Search:
    def __init__(self, spec: ModelSpec, batch: int, seed: int) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        # The constant liar keeps the trials of one batch from all trying the same spot.
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=int(np.clip(batch, 2, 10)), constant_liar=True
            )
        self._study = optuna.create_study(sampler=sampler)
        self._spaces = {name: _distribution(space) for name, space in spec.search.items()}
        self._defaults = {name: spec.params[name] for name in spec.search if name in spec.params}
        self._asked: dict[int, Any] = {}

    def propose(self, number: int) -> dict[str, Any]:
        if number == 0:
            return self._defaults
        self._asked[number] = self._study.ask(self._spaces)
        return self._asked[number].params

    def tell(self, number: int, loss: float) -> None:
        from optuna.trial import create_trial

        if number:
            self._study.tell(self._asked.pop(number), loss)
            return
        # A default that lies outside its range says nothing about that range.
        inside = {
            name: value
            for name, value in self._defaults.items()
            if _holds(self._spaces[name], value)
        }
        spaces = {name: self._spaces[name] for name in inside}
        self._study.add_trial(create_trial(params=inside, distributions=spaces, value=loss))


def _holds(space: Any, value: Any) -> bool:
    if hasattr(space, "choices"):
        return value in space.choices
    return isinstance(value, type(space.low) | int) and space.low <= value <= space.high


def _distribution(space: Mapping[str, Any]) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if "choices" in space:
        return CategoricalDistribution(space["choices"])
    low, high, log = space["low"], space["high"], space.get("log", False)
    whole = isinstance(low, int) and isinstance(high, int)
    return (IntDistribution if whole else FloatDistribution)(low, high, log=log)
