"""Blocks of features and combined models, which any model can be given."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stm.data import build_task, read_cohort
from stm.data.features.blocks import BLOCKS
from stm.data.graphs.node_features import node_features
from stm.data.targets.features import feature_table
from stm.data.targets.folds import outer_folds
from stm.learners.fitted import fit
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.model_folder import load_model, save_model
from stm.study.predictor import fit_predictor

QUICK = "tuning.trials=0 cv.folds=1 cv.inner_folds=1 jobs=1 evaluation.resamples=5"
UNTUNED = {"tuning": {"trials": 0}, "cv": {"folds": 1}}
pytestmark = pytest.mark.usefixtures("no_page")

BLOCK = """
from stm.data.features import block

@block("the calendar")
def weekday(at):
    return {"weekday": (at.day + 3) % 7}
"""


@pytest.mark.parametrize("model", ["logistic", "gat", "stm_gnn_pretrained"])
def test_any_model_takes_a_block_of_ones_own(cli, small_ward, monkeypatch, model):
    Path(f"block_{model}.py").write_text(BLOCK)
    blocks = f"[own_columns, carriage, block_{model}.weekday]"
    Path("mine.yaml").write_text(
        f"defaults: [{model}]\nfeatures: {blocks}\n" + "epochs: 1" * (model == "gat")
    )
    cli(f"train model=mine.yaml data.path={small_ward} {QUICK} output_dir=run")
    saved = "".join(file.read_text() for file in Path("run/model/0").rglob("*.json"))
    assert '"weekday"' in saved and ("ward_exposure" in saved) == (model == "stm_gnn_pretrained")
    monkeypatch.delitem(__import__("sys").modules, f"block_{model}")
    assert "never chooses what code is run" in cli(f"predict run=run data.path={small_ward}", 2)
    cli(f"predict run=run model=mine.yaml data.path={small_ward}")


def test_the_outcome_changes_no_feature(small_ward):
    cohort, blocks = (
        read_cohort(small_ward),
        tuple(name for name, home in BLOCKS.items() if "ward_stay" not in home),
    )
    tasks = [
        build_task(cohort, settings_from({"target": {"outcome": each}}))
        for each in ("carriage", "acquisition")
    ]
    assert len(tasks[0].labelled) > len(tasks[1].labelled)
    pd.testing.assert_frame_equal(
        *(feature_table(task, blocks) for task in tasks), check_exact=True
    )
    pd.testing.assert_frame_equal(
        *(node_features(task, blocks)["clinical"] for task in tasks), check_exact=True
    )


@pytest.mark.parametrize(
    "how",
    [
        {"blend_with": "random_forest"},
        {"fed_by": "random_forest"},
        {"fed_by": "transmission", "blend_with": "last_result"},
    ],
)
def test_models_combine_and_are_saved_whole(small_ward, tmp_path, how):
    task = build_task(read_cohort(small_ward), settings_from(UNTUNED))
    (fold,) = outer_folds(task)
    predictor = fit_predictor(task, fold, model_spec({"defaults": ["logistic"], **how}))
    save_model(predictor, tmp_path / "model")
    np.testing.assert_array_equal(
        load_model(tmp_path / "model").risks(task, fold.test), predictor.risks(task, fold.test)
    )
    state = predictor.model.state
    if "blend_with" in how:
        own, other = (part.logits(task, fold.test) for part in (state.first, state.second))
        assert state.second is fit(task, fold, model_spec(how["blend_with"]), "cpu").model
        expected = (1 - state.weight) * own + state.weight * other
        np.testing.assert_allclose(predictor.model.logits(task, fold.test), expected)
    else:
        assert "earlier_stage" in state.second.state["all"].encoder.names
