import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.features import feature_table
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc
from stm.learners.pretrained import INPUTS
from stm.learners.pretrained_weights import PACKAGED, Pretrained
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.model_folder import open_model
from stm.study.predictor import fit_predictor
from stm.study.pretraining import Recipe, batch, corpus, pretrain

SPEC = model_spec("stm_gnn_pretrained")


def test_the_packaged_weights_are_small_and_take_todays_features():
    assert PACKAGED.stat().st_size < 2_000_000
    features = feature_table(build_task(simulate("unit", days=30).cohort), INPUTS)
    assert set(Pretrained.load(PACKAGED).encoder.columns) == set(features) - {"condition"}


def first_week():
    """A and B share a room, as do C and D. All were negative but A."""
    stays = pd.DataFrame({"patient_id": list("ABCD"), "room_id": list("1122")})
    swabs = pd.DataFrame({"patient_id": list("ABCD"), "result": ["pos", "neg", "neg", "neg"]})
    return Cohort(swabs.assign(sampled_at="2024-03-02"), stays.assign(start="2024-03-01", end=None))


@pytest.mark.parametrize("model", ["transmission", "stm_gnn_pretrained"])
def test_with_no_fitting_it_ranks_a_carrier_then_the_room_mate_then_the_rest(model):
    risks = stm.predict(
        first_week(), model=model, as_of="2024-03-09", subjects=["patient", "bed", "room"]
    ).risks
    risk = risks.set_index("subject_id")["risk"]
    assert risk["A"] > 0.5 > risk["B"] > risk["C"] == pytest.approx(risk["D"])
    assert risk["1"] > risk["2"]


def test_with_no_run_evaluate_scores_the_models_that_need_none(cli, small_ward, no_page):
    cli(f"evaluate data.path={small_ward} output_dir=scored")
    scored = stm.read_csv("scored/predictions.csv").groupby("model")
    assert set(scored.groups) == {"transmission", "stm_gnn_pretrained"}
    assert all(auroc(rows["label"], rows["risk"]) > 0.6 for _, rows in scored)


def test_it_learns_a_column_of_the_users():
    tables, rng = simulate("null", 0, wards=1).tables, np.random.default_rng(0)
    marked = tables["patients"].assign(marker=rng.integers(2, size=len(tables["patients"])))
    swabs = tables["swabs"].query("subject == 'patient'").drop_duplicates("patient_id")
    chance = 0.1 + 0.7 * swabs["patient_id"].map(marked.set_index("patient_id")["marker"])
    swabs = swabs.assign(result=rng.random(len(swabs)) < chance)
    settings = settings_from({"cv": {"folds": 1}, "tuning": {"trials": 8}})
    task = build_task(Cohort(swabs, tables["stays"], marked), settings)
    fold = outer_folds(task)[0]
    label = task.rows["label"].to_numpy()[fold.test]
    assert auroc(label, fit_predictor(task, fold, SPEC).risks(task, fold.test)) > 0.7


def test_unfitted_risks_are_about_calibrated():
    task = build_task(simulate("unit", 7, wards=3).cohort)
    risks = open_model(None, SPEC).risks(task, task.labelled, follow=False)
    assert risks.mean() == pytest.approx(task.rows["label"].mean(), abs=0.03)


def test_pretraining_is_seeded_and_hospitals_in_a_batch_do_not_mix():
    recipe = Recipe(hospitals=3, epochs=2, window_nodes=256)
    encoder, examples = corpus(recipe, jobs=1)
    first, second = (pretrain(encoder, examples, recipe).network for _ in range(2))
    assert all((a == b).all() for a, b in zip(first.parameters(), second.parameters(), strict=True))

    def total(group):
        windows = batch(group, recipe, first.history)
        chance = np.concatenate([each.chance for each in group])
        passes = zip(windows, first.unroll(windows), strict=True)
        return sum(logits[:, 0].detach().numpy() @ chance[w.nodes] for w, logits in passes)

    assert total(examples) == pytest.approx(sum(total([each]) for each in examples), rel=1e-4)
