import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from stm.evaluation import curves
from stm.evaluation.bootstrap import KNOTS, Forecast, measure
from stm.evaluation.metrics import METRICS, auroc, balanced_accuracy, log_loss, running_total


def measured(label, risk, decision=None, weight=None, knots=None):
    label, risk = np.asarray(label), np.asarray(risk, dtype=float)
    decision = risk >= 0.5 if decision is None else decision
    weight = np.ones(len(label)) if weight is None else weight
    forecast = Forecast(
        np.arange(len(label)),
        label,
        risk,
        decision,
        *np.zeros((2, len(label)), int),
        np.ones(len(label)),
    )
    values = measure(forecast, [np.ones(len(label), bool)], weight[:, None] * 1.0, knots)
    return dict(zip(METRICS, values[0, :, 0], strict=True))


def sample(seed, size, levels):
    generator = np.random.default_rng(seed)
    risk = generator.integers(1, levels, size) / levels
    label = (generator.random(size) < risk) * 1
    decision = (risk + generator.normal(0, 0.2, size) > 0.5) * 1
    weight = generator.integers(0, 4, size)
    # Both classes and both decisions, ranked both ways, so that every metric is defined.
    label[:4], decision[:4], weight[:4] = [0, 1, 0, 1], [0, 0, 1, 1], 1
    risk[:4] = np.array([1, 1, levels - 1, levels - 1]) / levels
    return label, risk, decision, weight


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(4, 150), st.sampled_from([3, 10, 10**6]))
def test_metrics_equal_scikit_learns_with_ties_and_weights(seed, size, levels):
    label, risk, decision, weight = sample(seed, size, levels)
    w = {"sample_weight": weight}
    macro = sk.precision_recall_fscore_support(label, decision, average="macro", **w)
    precision, recall, f1, _ = sk.precision_recall_fscore_support(label, decision, **w)
    expected = {
        "auroc": sk.roc_auc_score(label, risk, **w),
        "average_precision": sk.average_precision_score(label, risk, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(label, decision, **w),
        "sensitivity": recall[1],
        "specificity": recall[0],
        "precision": precision[1],
        "f1": f1[1],
        "macro_precision": macro[0],
        "macro_recall": macro[1],
        "macro_f1": macro[2],
        "accuracy": sk.accuracy_score(label, decision, **w),
        "mcc": sk.matthews_corrcoef(label, decision, **w),
        "brier": sk.brier_score_loss(label, risk, **w),
        "log_loss": sk.log_loss(label, risk, **w),
    }
    found = measured(label, risk, decision, weight)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-10)

    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risk)[:, None], label, **w)
    assert found["calibration_slope"] == pytest.approx(fit.coef_[0, 0], abs=1e-4)
    shift = brentq(lambda a: weight @ (label - expit(a + logit(risk))), -30, 30)
    assert found["calibration_intercept"] == pytest.approx(shift, abs=1e-5)

    assert auroc(label, risk) == pytest.approx(sk.roc_auc_score(label, risk))
    assert log_loss(label, risk) == pytest.approx(sk.log_loss(label, risk))
    assert balanced_accuracy(label, decision) == pytest.approx(
        sk.balanced_accuracy_score(label, decision)
    )


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(4, 150), st.sampled_from([3, 10, 10**6]))
def test_yield_is_the_expected_count_when_ties_are_broken_at_random(seed, size, levels):
    label, risk, decision, weight = sample(seed, size, levels)
    found = measured(label, risk, decision, weight)
    label, risk = np.repeat(label, weight), np.repeat(risk, weight)
    chance = np.array([label[risk == value].mean() for value in np.sort(risk)[::-1]])
    for percent in (5, 10, 20):
        budget = len(label) * percent / 100
        screened = np.clip(budget - np.arange(len(label)), 0, 1)
        assert found[f"yield_top_{percent}"] == pytest.approx(100 * chance @ screened / budget)


def test_knots_move_the_calibration_of_a_resample_by_under_a_hundredth():
    label, risk, decision, weight = sample(0, 20_000, 10**6)
    exact, quick = (measured(label, risk, decision, weight, knots) for knots in (None, KNOTS))
    assert quick == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("label", [[], [0, 0], [1, 1]])
def test_one_class_is_undefined(label):
    risk = [0.2, 0.7][: len(label)]
    assert np.isnan(auroc(label, risk))
    assert np.isnan(balanced_accuracy(label, np.round(risk)))


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.8, 0.9], [0.3] * 4, [0.1, 0.5, 0.5, 0.9]])
def test_no_slope_without_overlap(risk):
    assert np.isnan(measured([0, 0, 1, 1], risk)["calibration_slope"])


def test_curves_enclose_their_metrics():
    label, risk, _, _ = sample(1, 3000, 20)
    x, y = curves.roc(label, risk)
    assert np.trapezoid(y, x) == pytest.approx(sk.roc_auc_score(label, risk), abs=0.002)
    x, y = curves.precision_recall(label, risk)
    assert y.mean() == pytest.approx(sk.average_precision_score(label, risk), abs=0.002)


def test_curves_worked_by_hand():
    label, risk = np.array([1, 1, 0, 0, 1, 0]), np.array([0.9, 0.6, 0.6, 0.3, 0.2, 0.1])
    one_day = Forecast(np.arange(6), label, risk, label, *np.zeros((2, 6), int), np.ones(6))
    assert np.interp(0.25, *curves.net_benefit(label, risk)) == pytest.approx((2 - 2 / 3) / 6)
    assert np.interp(1 / 3, *curves.screening([one_day])) == pytest.approx(1.5 / 3)
    assert curves.reliability(label, risk) == pytest.approx(
        np.array([[0.15, 0.45, 0.75], [0.5, 0.25, 0.75]])
    )


@given(st.integers(0, 70))
def test_the_running_total_is_a_cumulative_sum(rows):
    counts = np.random.default_rng(rows).integers(5, size=(rows, 40))
    assert np.array_equal(running_total(counts), counts.cumsum(axis=0))
