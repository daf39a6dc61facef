"""Levels follow the results, so a quiet spell silences no model when the organism returns."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from stm.data import Cohort, build_task
from stm.data.features.levels import sums_so_far
from stm.data.targets.folds import outer_folds
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.predictor import fit_predictor

START = pd.Timestamp("2024-01-01")


@cache
def quiet_then_surge():
    """Four new patients a day, each swabbed once. 30% are positive, but none from day 40 to 120."""
    day = np.repeat(np.arange(160), 4)
    chance = np.where((day >= 40) & (day < 120), 0, 0.3)
    result = np.random.default_rng(0).random(len(day)) < chance
    swabs = {"patient_id": np.arange(len(day)), "sampled_at": START + pd.to_timedelta(day, "D")}
    return Cohort(pd.DataFrame(swabs).assign(result=result))


def risks_in_the_surge(model, **settings):
    quick = {"cv": {"test_starts": ["2024-04-29"]}, "tuning": {"trials": 0}}
    task = build_task(quiet_then_surge(), settings_from(quick | settings))
    (fold,) = outer_folds(task)
    return fit_predictor(task, fold, model_spec(model)).risks(task, fold.test)[-100:]


@pytest.mark.parametrize("model", ["stm_gnn_pretrained", "transmission", "logistic", "catboost"])
def test_risks_rise_with_the_results(model):
    assert 0.17 < risks_in_the_surge(model).mean() < 0.45


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("last_result", {}),
        ("logistic", {"calibration": {"daily": False}}),
    ],
)
def test_others_keep_the_level_that_they_were_fitted_with(model, settings):
    assert risks_in_the_surge(model, **settings).mean() < 0.1


def test_the_paper_protocol_keeps_levels_still(cli):
    assert "daily: false" in cli("train protocol=paper --cfg job --package calibration")


def test_sums_hold_what_was_known_in_the_class_and_fade():
    known, classes = np.array([10, 17, 17, 18]), np.array([0, 0, 1, 0])
    values, asked, day = np.array([[8.0, 2, 100, 1]]), np.array([0, 0, 1]), np.array([9, 17, 24])
    np.testing.assert_allclose(sums_so_far(known, values, classes, asked, day, 7), [[0, 6, 50]])
