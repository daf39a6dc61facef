import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import stm
from stm.data import Cohort, ReadOptions, build_task, simulate
from stm.evaluation.scores import score
from stm.settings import settings_from


def date(days):
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")


def forecasts(swabs, stays, horizon):
    """From (patient, day, result, day reported) and (patient, first day, first day absent)."""
    swabs = pd.DataFrame(swabs, columns=["patient_id", "sampled_at", "result", "reported_at"])
    stays = pd.DataFrame(stays, columns=["patient_id", "start", "end"])
    for table in (swabs, stays):
        for name in table.filter(regex="_at$|start|end"):
            table[name] = date(table[name].astype(float))
    cohort = Cohort(swabs, stays, options=ReadOptions(end_dates="exclusive"))
    rows = build_task(cohort, settings_from({"target": {"horizon_days": horizon}})).rows
    start = (date(0) - pd.Timestamp(0)).days
    return rows.assign(day=rows["day"] - start, known_day=rows["known_day"] - start)


def test_labels_worked_out_by_hand():
    swabs = [
        *[("turns", 1, 0, None), ("turns", 6, 1, None)],
        *[
            ("leaves", 1, 0, None),
            ("slow", 2, 0, 12),
            ("lost", 1, None, None),
            ("lost", 2, 1, None),
        ],
        ("later", 20, 0, None),
    ]
    stays = [(name, 0, 21) for name in ("turns", "unswabbed", "slow", "lost", "later")]
    rows = forecasts(swabs, [*stays, ("leaves", 0, 3)], 4).set_index(["subject_id", "day"])

    def labels(patient):
        return "".join("." if np.isnan(x) else str(int(x)) for x in rows.loc[patient, "label"])

    # Day 2 has no swab in its window; on 7 and 8 the positive is awaited; from 9 it is known.
    assert labels("turns") == "00.1111.."
    assert labels("leaves") == "..."
    assert set(labels("unswabbed")) == set(labels("lost")) == {"."}
    assert labels("later") == "." * 17 + "0..."
    # The positive of day 6 is known on day 9, but that of the window which starts then is not.
    assert rows.loc["turns", "known_day"][[0, 3, 6]].tolist() == [6, 9, 12]
    assert rows.loc["slow", "known_day"][0] == 13
    assert (rows["weight"] > 0).equals(rows["label"].notna())


@pytest.mark.parametrize(("horizon", "swabbed"), [(10, 1.0), (1, 0.3)])
def test_weights_undo_leaving_and_missed_swabs(horizon, swabbed):
    """Each swab is positive with a chance of 0.05, and one patient in seven leaves each day."""
    rng = np.random.default_rng(0)
    start, length = rng.integers(200, size=4000), rng.geometric(1 / 7, 4000)
    stays = [
        (f"P{k}", first, first + days)
        for k, (first, days) in enumerate(zip(start, length, strict=True))
    ]
    swabs = [
        (patient, day, int(rng.random() < 0.05), day)
        for patient, first, end in stays
        for day in range(first, end)
        if rng.random() < swabbed
    ]
    rows = forecasts(swabs, stays, horizon).query("day < 200")
    followed, truth = rows[rows["weight"] > 0], 1 - 0.95**horizon
    assert np.average(followed["label"], weights=followed["weight"]) == pytest.approx(
        truth, rel=0.1
    )
    assert rows["weight"].sum() == pytest.approx(len(rows), rel=0.1)
    if horizon > 1:  # Dropping the censored rows, or calling them negative, is far out.
        assert (
            followed["label"].mean() > 1.3 * truth and rows["label"].sum() / len(rows) < 0.7 * truth
        )


def test_scores_are_weighted():
    rng = np.random.default_rng(1)
    label, risk, weight = rng.integers(2, size=300), rng.random(300), rng.uniform(1, 9, 300)
    table = pd.DataFrame({"label": label, "risk": risk, "weight": weight, "decision": risk > 0.5})
    table = table.assign(model="m", seed=0, target_id=table.index, group=table.index // 3)
    found = score(table, 0).metrics.set_index("metric")["value"]
    for name, theirs in {
        "auroc": roc_auc_score,
        "log_loss": log_loss,
        "brier": brier_score_loss,
    }.items():
        assert found[name] == pytest.approx(theirs(label, risk, sample_weight=weight))


def test_a_list_repeats_the_forecasts_of_cross_validation(tmp_path, no_page):
    cohort = simulate("unit", 2, wards=2, days=90).cohort
    quick = {"cv": {"folds": 1}, "tuning": {"trials": 0}, "evaluation": {"resamples": 5}, "jobs": 1}
    result = stm.train(cohort, output_dir=tmp_path, target={"horizon_days": 7}, **quick)
    tested = result.predictions.query("model == 'stm_gnn_pretrained'")
    day = tested[tested["time"] == tested["time"].mode()[0]].set_index("subject_id")
    listed = stm.predict(cohort, tmp_path / "folds/0", day["time"].iloc[0])
    risks = listed.risks.set_index("subject_id")
    assert risks["risk"][day.index].tolist() == pytest.approx(day["risk"].tolist(), abs=1e-6)
    assert risks["risk"].isna().equals(risks["known_positive"]) and risks["known_positive"].any()
    assert "within 7 days" in listed.notes[0] and tested["weight"].max() > 1


@pytest.mark.parametrize("more", [{"horizon_days": 0}, {"horizon_days": 400}, {"unit": "stay"}])
def test_a_horizon_that_means_nothing_is_refused(more):
    with pytest.raises(stm.InputError, match="horizon_days"):
        settings_from({"target": {"horizon_days": 7} | more})
