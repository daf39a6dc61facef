"""Tuning, refitting and calibrating one model on one fold's training rows."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from stm.arrays import Floats
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.evaluation.metrics import surprise
from stm.learners.class_weights import prior_log_odds
from stm.learners.spec import ModelSpec
from stm.memory import release_memory
from stm.study.calibration import calibrate
from stm.study.predictor import Member, Predictor
from stm.study.tuning import tune

_BLEND_WEIGHTS = np.linspace(0, 1, 11)
_BLEND_RELUCTANCE = 4.0
"""The inner folds' total log loss that the other model must save to take over altogether."""


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    inner_logits: Floats
    params: dict[str, Any]
    trials: pd.DataFrame
    passes: int
    seconds: float


def fit_model(task: Task, fold: Fold, spec: ModelSpec, device: str) -> Fit:
    started = time.perf_counter()
    learner = spec.learner(device)
    label = task.rows["label"].to_numpy()
    priors = prior_log_odds(task, fold.train)
    learnt = tuple(sorted(task.rows["node_type"].iloc[fold.train].unique()))
    member = Member(spec, learner, None, priors, learnt if learner.needs_labels else tuple(priors))
    if learner.needs_labels and not 0 < label[fold.train].sum() < len(fold.train):
        inner = member.logits(task, fold.validated)
        return Fit(_calibrated(task, fold, (member,), inner), inner, {}, pd.DataFrame(), 0, 0.0)

    data = learner.prepare(task, fold, spec.params)
    release_memory()
    tuned = tune(task, fold, spec, learner, data)
    release_memory()
    state, passes = learner.fit(data, tuned.best.trial)
    predictor = _calibrated(task, fold, (replace(member, state=state),), tuned.best.logits)
    if (cutoff := learner.cutoff(state)) is not None:
        threshold = float(predictor.calibration.risk(np.array(cutoff)))
        predictor = replace(
            predictor, calibration=replace(predictor.calibration, threshold=threshold)
        )
    params, seconds = dict(tuned.best.trial.params), time.perf_counter() - started
    return Fit(predictor, tuned.best.logits, params, tuned.trials, tuned.passes + passes, seconds)


def blend(task: Task, fold: Fold, own: Fit, other: Fit) -> Fit:
    """Mix in as much of `other`'s log-odds as the inner folds speak for."""
    label = task.rows["label"].to_numpy()[fold.validated]
    mixes = own.inner_logits + _BLEND_WEIGHTS[:, None] * (other.inner_logits - own.inner_logits)
    losses = surprise(label, expit(mixes)).sum(axis=1) + _BLEND_RELUCTANCE * _BLEND_WEIGHTS**2
    best = int(losses.argmin())
    weight = round(float(_BLEND_WEIGHTS[best]), 2)
    members = own.predictor.members
    if weight:
        members += (replace(other.predictor.members[0], weight=weight),)
    predictor = _calibrated(task, fold, members, mixes[best])
    return Fit(predictor, mixes[best], {**own.params, "blend": weight}, pd.DataFrame(), 0, 0.0)


def _calibrated(task: Task, fold: Fold, members: tuple[Member, ...], inner: Floats) -> Predictor:
    label = task.rows["label"].to_numpy()
    prevalence = float((label[fold.train].sum() + 0.5) / (len(fold.train) + 1))
    calibration = calibrate(inner, label[fold.validated], prevalence)
    return Predictor(members[0].spec.name, members, calibration, task.settings)
