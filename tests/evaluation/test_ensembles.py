import pandas as pd
import pytest

from stm.evaluation.ensembles import combine, memberships


def answers(ensemble, rule):
    rows = ensemble[ensemble.model == f"ensemble_x_{rule}"]
    return dict(zip(rows.target_id.str[-1].astype(int), rows.decision, strict=True))


def test_the_three_rules_worked_by_hand(table):
    risks = {
        "a": [0.9, 0.6, 0.6, 0.1],
        "b": [0.8, 0.6, 0.6, 0.2],
        "c": [0.7, 0.6, 0.1, 0.3],
        "d": [0.6, 0.0, 0.1, 0.2],
    }
    predictions = pd.concat(table([1, 1, 0, 0], risk, name) for name, risk in risks.items())
    ensemble = combine(predictions, "x", list(risks))
    assert answers(ensemble, "unanimity") == {0: 1, 3: 0}
    assert answers(ensemble, "majority") == {0: 1, 1: 1, 3: 0}
    assert answers(ensemble, "mean") == {0: 1, 1: 0, 2: 0, 3: 0}
    assert ensemble.risk.tail(4).tolist() == pytest.approx([0.75, 0.45, 0.35, 0.2])
    lowered = combine(predictions.assign(threshold=0.4), "x", list(risks))
    assert answers(lowered, "mean") == {0: 1, 1: 1, 2: 0, 3: 0}


@pytest.mark.parametrize(("seeds", "expected"), [((1, 2), [0.3, 0.5]), ((3, 4), [0.3])])
def test_members_are_matched_by_seed(table, seeds, expected):
    rows = [("a", 1, 0.2), ("a", 2, 0.4), ("b", seeds[0], 0.4), ("b", seeds[1], 0.6)]
    predictions = pd.concat(table([1], [risk], model, seed) for model, seed, risk in rows)
    mean = combine(predictions, "x", ["a", "b"]).query("model == 'ensemble_x_mean'")
    assert mean.risk.tolist() == pytest.approx(expected)


def test_an_ensemble_needs_two_members_of_a_family():
    families = {"last_result": "reference", "logistic": "classic", "gcn": "gnn"}
    assert memberships(families) == {}
    assert memberships(families | {"knn": "classic"}) == {
        "classic": ["logistic", "knn"],
        "all": ["logistic", "knn", "gcn"],
    }
