"""The metrics that depend on when a target was tested."""

import numpy as np
import pandas as pd
import pytest

from stm.evaluation.bootstrap import Forecast, measure
from stm.evaluation.metrics import METRICS
from stm.evaluation.scores import score
from stm.report.comparison import compare
from stm.report.runs import Run
from stm.report.verdict import verdict


def predictions(model="m", **columns):
    table = pd.DataFrame(columns).assign(model=model, seed=0, decision=0)
    return table.assign(target_id=table.index.astype(str), group=table.index.astype(str))


def values(table):
    metrics = score(table, resamples=0).metrics
    return metrics[metrics["stratum"] == "all"].set_index("metric")["value"]


@pytest.mark.parametrize("seed", range(8))
def test_auroc_within_folds_equals_a_count_of_pairs(seed):
    rng = np.random.default_rng(seed)
    label, fold, weight = (rng.integers(most, size=40) for most in (2, 4, 3))
    risk, member = rng.integers(1, 6, 40) / 10, rng.random(40) < 0.8
    forecast = Forecast(np.arange(40), label, risk, label, fold, fold, np.ones(40))
    found = measure(forecast, [member], weight[:, None] * 1.0, None)[0, :, 0]
    pairs = np.outer(weight * member * label, weight * member * (1 - label)) * (
        fold[:, None] == fold
    )
    right = (risk[:, None] > risk) + (risk[:, None] == risk) / 2
    assert found[METRICS.index("auroc_within_folds")] == pytest.approx(
        (pairs * right).sum() / pairs.sum()
    )


def test_a_risk_that_is_constant_in_each_fold_is_at_chance():
    found = values(
        predictions(
            fold=[0] * 4 + [1] * 4, risk=[0.4] * 4 + [0.2] * 4, label=[1, 0, 0, 0, 1, 1, 1, 0]
        )
    )
    assert (found["auroc"], found["auroc_within_folds"]) == (0.25, 0.5)


def test_the_lists_yield_is_by_day_and_without_known_positives():
    # The top fifth is one target on Monday, a positive, and two on Tuesday, one of them positive.
    table = predictions(
        time=["Mon"] * 6 + ["Tue"] * 10,
        known_positive=[1] + [0] * 15,
        risk=[0.9, 0.05, 0.04, 0.03, 0.02, 0.01, *np.linspace(0.6, 0.1, 10)],
        label=[1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1],
    )
    assert values(table)["list_yield_top_20"] == pytest.approx(100 * 2 / 3)
    assert values(table)["list_yield_top_10"] == pytest.approx(100 * 0.5 / 1.5)


def test_a_lead_that_is_only_between_folds_is_not_called_better(tmp_path):
    rng = np.random.default_rng(0)
    fold = np.repeat([0, 1], 300)
    label = (rng.random(600) < np.where(fold, 0.7, 0.1)).astype(int)
    level = np.where(fold, 0.7, 0.1)
    tables = [
        predictions(name, fold=fold, label=label, risk=risk + rng.random(600) / 100)
        for name, risk in (("mine", level), ("logistic", 0.3))
    ]
    record = {
        "models": {
            name: {"configuration": name, "family": "classic"} for name in ("mine", "logistic")
        },
        "targets_fingerprint": "",
        "protocol": "prospective",
        "folds": [{}, {}],
    }
    (section,) = compare([Run(tmp_path, record, pd.concat(tables))], 200, False)
    assert section.difference("mine", "logistic").ci_low > 0.2
    assert "was better" not in verdict(section).headline
