import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from stm.data.targets.features import feature_table
from stm.explain import shap_values as module
from stm.explain.shap_values import shap_values


def encoded(scored, shap):
    fitted = next(iter(scored.parts[0][0].model.state.values()))
    table = scored.task.view(feature_table).set_axis(scored.task.rows["target_id"])
    return fitted.estimator, fitted.encoder.transform(table.loc[shap.values.index]).astype(float)


@pytest.mark.parametrize("model", ["logistic", "random_forest", "catboost", "knn", GaussianNB])
def test_values_add_up_to_the_output_and_find_the_signal(held_out, model, monkeypatch):
    monkeypatch.setattr(module, "MAX_KERNEL_ROWS", 20)
    scored = held_out(model)
    (shap,) = shap_values(scored)
    estimator, x = encoded(scored, shap)
    risk = estimator.predict_proba(x)[:, 1]
    output = logit(risk) if shap.scale == "log-odds" else risk
    np.testing.assert_allclose(shap.base + shap.values.sum(axis=1), output, atol=1e-6)
    assert shap.importance.index[0] == "patients.signal"
    assert shap.values["patients.signal"].corr(shap.features["patients.signal"]) > 0.7
    assert len(shap.values) == (20 if "kernel" in shap.method else len(scored.rows))


def test_linear_values_equal_those_of_shap(held_out):
    from shap import LinearExplainer, maskers

    scored = held_out(LogisticRegression)
    (shap,) = shap_values(scored)
    estimator, x = encoded(scored, shap)
    expected = LinearExplainer(estimator, maskers.Independent(x, len(x))).shap_values(x)
    np.testing.assert_allclose(shap.values, expected, atol=1e-9)


def test_estimates_repeat_and_leave_the_global_generator_alone(held_out, monkeypatch):
    monkeypatch.setattr(module, "MAX_KERNEL_ROWS", 3)
    scored = held_out(GaussianNB)
    first = shap_values(scored)[0].values
    np.random.seed(5)
    assert shap_values(scored)[0].values.equals(first)
    assert np.random.random() == np.random.RandomState(5).random()


def test_blends_and_other_models_get_none(held_out):
    assert shap_values(held_out("last_result")) == []
    assert shap_values(held_out({"defaults": ["logistic"], "blend_with": "knn"})) == []
