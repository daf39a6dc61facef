import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import stm
from stm.data import Cohort
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc
from stm.format_1.exposure import Exposure
from stm.learners.pretrained_weights import PACKAGED, Pretrained
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.predictor import fit_predictor
from stm.study.pretraining import Recipe, batch, corpus, pretrain
from stm.study.pretraining_corpus import feature_names

SPEC = model_spec("stm_gnn_pretrained")


def test_the_packaged_weights_are_small_and_take_todays_features():
    assert PACKAGED.stat().st_size < 2_000_000
    assert Pretrained.load(PACKAGED).features == feature_names()


def first_week():
    """A and B share a room, as do C and D. All were negative but A."""
    stays = pd.DataFrame({"patient_id": list("ABCD"), "room_id": list("1122")})
    swabs = pd.DataFrame({"patient_id": list("ABCD"), "result": ["pos", "neg", "neg", "neg"]})
    return Cohort(swabs.assign(sampled_at="2024-03-02"), stays.assign(start="2024-03-01", end=None))


def test_with_no_fitting_it_ranks_a_carrier_then_the_room_mate_then_the_rest():
    risks = stm.predict(first_week(), model="stm_gnn_pretrained", as_of="2024-03-09").risks
    risk = risks.set_index("subject_id")["risk"]
    assert risk["A"] > 0.5 > risk["B"] > risk["C"] == pytest.approx(risk["D"])
    assert risk["1"] > risk["2"]


def test_days_beside_a_carrier_count_once_the_carrier_is_found():
    task = build_task(first_week(), settings_from({"target": {"days_into_stay": 9}}))
    patient = task.rows["entity"].to_numpy()[[1, 1, 2]]
    day = task.rows["day"][0] + np.array([2, 3, 3])
    late = Exposure(task).found_late(patient, day, np.full(3, 30))
    # A's result is known on 5 March, after four nights with B: 1 to 4 March.
    np.testing.assert_allclose(late, [0, 4, 0], atol=1e-4)


def test_it_learns_a_column_of_the_users_and_the_blend_stays_between_its_parts():
    tables, rng = simulate("null", 0, wards=1).tables, np.random.default_rng(0)
    marked = tables["patients"].assign(marker=rng.integers(2, size=len(tables["patients"])))
    swabs = tables["swabs"].query("subject == 'patient'").drop_duplicates("patient_id")
    chance = 0.1 + 0.7 * swabs["patient_id"].map(marked.set_index("patient_id")["marker"])
    swabs = swabs.assign(result=rng.random(len(swabs)) < chance)
    settings = settings_from({"cv": {"folds": 1}, "tuning": {"trials": 8}})
    task = build_task(Cohort(swabs, tables["stays"], marked), settings)
    fold = outer_folds(task)[0]
    label = task.rows["label"].to_numpy()[fold.test]
    adapted, logistic = (
        fit_predictor(task, fold, each, "cpu") for each in (SPEC, model_spec("logistic"))
    )
    assert auroc(label, adapted.predictor.risks(task, fold.test)) > 0.7

    mixed = blend(task, fold, adapted, logistic)
    share = mixed.params["blend"]
    own, other = (each.predictor.logits(task, fold.test) for each in (adapted, logistic))
    np.testing.assert_allclose(
        mixed.predictor.logits(task, fold.test), (1 - share) * own + share * other
    )


def test_unfitted_risks_are_about_calibrated():
    learner = SPEC.learner()
    task = build_task(simulate("unit", 7, wards=3).cohort)
    risks = expit(learner.predict(learner.unfitted({}), task, task.labelled))
    assert risks.mean() == pytest.approx(task.rows["label"].mean(), abs=0.03)


def test_pretraining_is_seeded_and_hospitals_in_a_batch_do_not_mix():
    recipe = Recipe(hospitals=3, epochs=2, window_nodes=256)
    examples = corpus(recipe, jobs=1)
    first, second = (pretrain(examples, recipe).network for _ in range(2))
    assert all((a == b).all() for a, b in zip(first.parameters(), second.parameters(), strict=True))

    def total(group):
        windows = batch(group, np.float32(0), np.float32(1), recipe)
        chance = np.concatenate([each.chance for each in group])
        passes = zip(windows, first.unroll(windows), strict=True)
        return sum(logits[:, 0].detach().numpy() @ chance[w.nodes] for w, logits in passes)

    assert total(examples) == pytest.approx(sum(total([each]) for each in examples), rel=1e-4)
