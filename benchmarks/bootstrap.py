"""Resampling every metric: our sparse products against a loop over scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import Result, timed
from stm.evaluation.scores import score


def predictions(seed: int, rows: int, models: int, species: int, prevalence: float) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    signal = generator.normal(logit(prevalence), 1.2, rows)
    label = (generator.random(rows) < expit(signal)).astype(int)
    targets = pd.DataFrame({"seed": 0, "target_id": np.arange(rows), "label": label})
    targets["group"] = generator.integers(rows // 4, size=rows)
    if species:
        grown, stay = generator.integers(species, size=rows), generator.integers(4, size=rows)
        for index in range(species):
            targets[f"stratum_species: {index}"] = (label == 0) | (grown == index)
        for index in range(4):
            targets[f"stratum_length_of_stay: {index}"] = stay == index
    risks = expit(signal + generator.normal(0, 0.5, (models, rows)))
    return pd.concat(
        targets.assign(model=f"model_{index}", risk=risk, decision=(risk > prevalence).astype(int))
        for index, risk in enumerate(risks)
    )


def scikit_learn_loop(table: pd.DataFrame, resamples: int) -> None:
    """The same metrics, with the confusion matrix computed once and no calibration intercept."""
    generator = np.random.default_rng(0)
    group = pd.factorize(table["group"])[0]
    groups, columns = group.max() + 1, [table[c].to_numpy() for c in ("label", "risk", "decision")]
    for _ in range(resamples):
        drawn = np.bincount(generator.integers(groups, size=groups), minlength=groups)
        label, risk, decision = (np.repeat(column, drawn[group]) for column in columns)
        metrics.roc_auc_score(label, risk)
        metrics.average_precision_score(label, risk)
        metrics.confusion_matrix(label, decision)
        metrics.brier_score_loss(label, risk)
        metrics.log_loss(label, risk)
        LogisticRegression(C=np.inf).fit(logit(risk)[:, None], label)
        np.cumsum(label[np.argsort(-risk)])


def score_all(table: pd.DataFrame, resamples: int) -> pd.DataFrame:
    return score(table, resamples).metrics


def run(seed: int, quick: bool) -> Iterator[Result]:
    rows, resamples = (2_000, 20) if quick else (50_000, 1_000)
    table = predictions(seed, rows, models=1, species=0, prevalence=0.15)
    yield Result(
        f"{resamples:,} resamples of all metrics, {rows:,} rows",
        timed(partial(score_all, table, resamples), repeats=2),
        "a scikit-learn loop",
        timed(partial(scikit_learn_loop, table, resamples)),
    )
    models = 2 if quick else 17
    table = predictions(seed, rows, models, species=20, prevalence=0.03)
    yield Result(
        f"The same for {models} models and 25 strata", timed(partial(score_all, table, resamples))
    )
