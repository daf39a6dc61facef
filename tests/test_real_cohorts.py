"""Weak baselines would flatter us, so they must match scores that were measured independently."""

import numpy as np
import pytest

from stm.data import build_task, read_cohort
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.predictor import fit_predictor


def later_half(folder, model):
    task = build_task(read_cohort(folder), settings_from({"tuning": {"trials": 0}}))
    folds = outer_folds(task)
    risks = [fit_predictor(task, f, model_spec(model), "cpu").risks(task, f.test) for f in folds]
    labels = task.rows["label"].to_numpy()[np.concatenate([fold.test for fold in folds])]
    return (len(labels), labels.sum()), auroc(labels, np.concatenate(risks))


@pytest.mark.parametrize(
    ("cohort", "rows", "model", "reference"),
    [
        ("kpc-ltach", (397, 184), "last_result", 0.657),
        ("kpc-ltach", (397, 184), "logistic", 0.749),
        ("kpc-ltach", (397, 184), "catboost", 0.753),
        ("neonatal-esbl", (202, 51), "logistic", 0.811),
        ("neonatal-esbl", (202, 51), "catboost", 0.807),
    ],
)
def test_baselines_reach_the_reference_and_stay_below_a_leak(
    real_data, cohort, rows, model, reference
):
    tested, score = later_half(real_data / cohort, model)
    assert tested == rows
    assert reference - 0.02 <= score < 0.9


def test_stm_gnn_beats_the_last_result(real_data):
    assert later_half(real_data / "kpc-ltach", "stm_gnn")[1] > 0.7
