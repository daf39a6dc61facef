from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance as reference
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from stm.data.targets.features import feature_table
from stm.explain import permutation
from stm.explain.permutation import permutation_importance
from stm.learners.combined import Blend, Pair


def drops(scored, repeats=1):
    return permutation_importance(scored, 0, repeats).table.set_index("feature")["auroc_drop"]


@pytest.mark.parametrize(
    ("model", "unit", "params"),
    [
        ("logistic", "swab", {}),
        ("logistic", "stay", {}),
        ("graphsage", "swab", {"epochs": 30}),
        ("gcn_in_ward", "stay", {"epochs": 60, "own_features": True}),
    ],
)
def test_the_planted_feature_stands_out(held_out, model, unit, params):
    found = drops(held_out(model, unit, **params))
    assert found["patients.signal"] > 0.15
    assert found.drop("patients.signal").max() < 0.06


def test_it_agrees_with_scikit_learn(held_out):
    scored = held_out(LogisticRegression)
    fitted = scored.parts[0][0].model.state["clinical"]
    x = fitted.encoder.transform(scored.task.view(feature_table).iloc[scored.rows])
    theirs = reference(
        fitted.estimator, x, scored.labels, scoring="roc_auc", n_repeats=4, random_state=0
    )
    ours = permutation_importance(scored, repeats=4)
    for name in ("patients.signal", "patients.noise"):
        column = fitted.encoder.names.index(name)
        found = ours.table.set_index("feature").loc[name]
        luck = 3 * theirs.importances_std[column] + 0.005
        assert found["auroc_drop"] == pytest.approx(theirs.importances_mean[column], abs=luck)
    risks = scored.risks(scored.task)
    assert ours.auroc == pytest.approx(roc_auc_score(scored.labels, risks))
    assert ours.log_loss == pytest.approx(log_loss(scored.labels, risks))


def test_a_shuffle_moves_one_column_and_keeps_scored_values_among_scored_rows(held_out):
    scored = held_out("logistic")
    before = scored.task.view(feature_table).copy()
    features = permutation._Features(scored)
    changed = features.shuffled("patients.signal", features.draw(np.random.default_rng(0)))
    after = scored.task.replacing(changed).view(feature_table, None)
    moved = before.compare(after)
    assert set(moved.columns.get_level_values(0)) == {"patients.signal"}
    now, was = (table["patients.signal"].iloc[scored.rows].tolist() for table in (after, before))
    assert now != was
    assert sorted(now) == sorted(was)
    pd.testing.assert_frame_equal(scored.task.view(feature_table, None), before)


def test_a_blend_is_shuffled_in_every_member(held_out):
    network, logistic = held_out("graphsage", epochs=1), held_out("logistic")
    (first, rows), (second, _) = network.parts[0], logistic.parts[0]
    # With all the weight on the second member, the first one's view alone would change nothing.
    both = Blend([first.model.spec, second.model.spec])
    blend = replace(
        first, model=replace(first.model, learner=both, state=Pair(first.model, second.model, 1.0))
    )
    assert drops(replace(network, parts=[(blend, rows)]))["patients.signal"] > 0.3


def test_the_seed_fixes_the_result(held_out):
    scored = held_out("logistic")
    one, again, other = (permutation_importance(scored, seed, 1).repeats for seed in (1, 1, 2))
    assert one.equals(again)
    assert not one.equals(other)
