import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from stm.errors import InputError
from stm.evaluation import resampling
from stm.evaluation.metrics import METRICS
from stm.evaluation.scores import holm, score


def swabbed_repeatedly(generator, subjects=200, swabs=4):
    """Labels and scores that both cluster by subject, with an AUROC of Phi(1 / sqrt 2)."""
    group = np.repeat(np.arange(subjects), swabs)
    label = (generator.random(len(group)) < generator.beta(0.3, 0.7, subjects)[group]) * 1
    noise = 0.8 * generator.normal(size=subjects)[group] + 0.6 * generator.normal(size=len(group))
    return group, label, expit(label + noise)


@pytest.fixture
def predictions(table):
    generator = np.random.default_rng(0)
    group, label, risk = swabbed_repeatedly(generator, subjects=40)
    shared = {"group": group, "stratum_odd": group % 2, "stratum_clear": 1 - label}
    shared["stratum_species: x"] = (1 - label) | (group % 3 == 0)
    weak = (risk + 2 * generator.random(len(risk))).round(1) / 3
    return pd.concat([table(label, risk, **shared), table(label, weak, "logistic", **shared)])


def cell(frame, model="a", stratum="all", metric="auroc"):
    return frame.set_index(["model", "stratum", "metric"]).loc[model, stratum, metric]


@pytest.mark.parametrize("stratum", ["odd", "species: x"])
def test_intervals_equal_a_plain_loop_over_resampled_subjects(predictions, stratum):
    scores = score(predictions, resamples=60, seed=3)
    (weights,) = resampling.resample(scores.aligned.group, 60, seed=3)
    assert (weights.sum(axis=0) == 40).all()
    draws = {
        model: np.array(
            [roc_auc_score(rows.label, rows.risk, sample_weight=w[rows.group]) for w in weights.T]
        )
        for model, rows in predictions[predictions[f"stratum_{stratum}"] == 1].groupby("model")
    }
    paired = draws["a"] - draws["logistic"]
    for frame, expected in ((scores.metrics, draws["a"]), (scores.differences, paired)):
        found = cell(frame, stratum=stratum)
        assert [found.ci_low, found.ci_high] == pytest.approx(
            np.percentile(expected, [2.5, 97.5]), abs=1e-6
        )
    rarer = min((paired <= 0).sum(), (paired >= 0).sum())
    assert found.p_value == pytest.approx(2 * (rarer + 1) / 61)


def test_the_interval_covers_a_known_auroc(table):
    generator, truth, covered = np.random.default_rng(0), norm.cdf(2**-0.5), 0
    for repeat in range(400):
        group, label, risk = swabbed_repeatedly(generator)
        scores = score(table(label, risk, group=group), resamples=200, seed=repeat)
        low, high = resampling.interval(scores.draws["a"][0, METRICS.index("auroc")])
        covered += low <= truth <= high
    assert 364 <= covered <= 394


def test_row_order_and_block_size_change_nothing(predictions, monkeypatch):
    expected = score(predictions, 50).metrics
    monkeypatch.setattr(resampling, "_CELLS", 1)
    shuffled = predictions.sample(frac=1, random_state=0).sort_values("model", kind="stable")
    pd.testing.assert_frame_equal(score(shuffled, 50).metrics, expected, atol=1e-5)


def test_seeds_are_averaged_and_are_not_more_subjects(predictions):
    single = score(predictions, 50).metrics
    repeated = pd.concat([predictions, predictions.assign(seed=1)])
    twice = score(repeated, 50).metrics
    assert twice.pop("seed_sd").max() == 0 and single.pop("seed_sd").isna().all()
    pd.testing.assert_frame_equal(twice, single)
    as_seeds = predictions.assign(seed=(predictions.model == "a") * 1, model="a")
    assert cell(score(as_seeds, 0).metrics).value == pytest.approx(
        (cell(single).value + cell(single, "logistic").value) / 2
    )


def test_an_undefined_metric_is_blank_with_its_reason(predictions):
    metrics = score(predictions, 50).metrics
    for name in ("auroc", "average_precision", "balanced_accuracy", "mcc", "calibration_slope"):
        found = cell(metrics, stratum="clear", metric=name)
        assert found[["value", "ci_low", "ci_high"]].isna().all()
        assert found.reason == "no positives"
    assert cell(metrics, stratum="clear", metric="specificity").value > 0
    assert (metrics.reason != "").equals(metrics.ci_low.isna())


@pytest.mark.parametrize("columns", [{}, {"group": "one"}])
def test_one_positive_subject_gives_no_interval(table, columns):
    found = cell(score(table([1] + [0] * 19, np.linspace(0.9, 0.1, 20), **columns)).metrics)
    assert found.value == 1
    assert np.isnan(found.ci_low)
    assert found.reason.startswith("no interval")


def test_a_model_that_skips_targets_reports_coverage_and_is_not_paired(predictions):
    scores = score(predictions.iloc[40:], 20)
    assert cell(scores.metrics, metric="coverage").value == 0.75
    assert cell(scores.metrics).n == 120
    assert scores.differences.empty


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows.drop(columns="group"), "no column group"),
        (lambda rows: rows.assign(risk=np.nan), "row 2 .*column risk"),
        (lambda rows: rows.assign(label=2), "column label: found '2'"),
        (lambda rows: pd.concat([rows, rows]), "twice"),
        (lambda rows: rows.assign(label=(rows.model == "a") * 1), "two different labels"),
        (lambda rows: rows.iloc[:0], "no rows"),
    ],
)
def test_bad_tables_are_refused(predictions, damage, message):
    with pytest.raises(InputError, match=message):
        score(damage(predictions))


def test_holm():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
