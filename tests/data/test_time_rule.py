"""Nothing that was unknown at 00:00 on a day changes a feature, an edge or a risk of that day."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stm.catalogue import names
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import parse_day
from stm.data.features.encoder import as_text
from stm.data.graphs.node_features import node_features
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.record.entities import KINDS
from stm.data.simulation import simulate
from stm.data.sources.files import read_cohort
from stm.data.targets.build import build_task
from stm.data.targets.features import feature_table
from stm.data.targets.folds import outer_folds
from stm.learners.pretrained import INPUTS
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.pooled import PooledTask
from stm.study.predictor import fit_predictor

DAY = pd.Timedelta(days=1)
TIMES = {"swabs": "sampled_at", "stays": "start", "observations": "observed_at"}
TIMES["contacts"] = "contact_at"


def another_future(cohort, date, seed, future=None, watched=()):
    """The cohort as known at 00:00 on `date`, with other unreported results, and then `future`.

    That day's swabs of surfaces and of the `watched` patients stay, with what places them.
    """
    rng, midnight, tables = np.random.default_rng(seed), pd.Timestamp(date), cohort.tables()
    swabs, stays = tables["swabs"], tables["stays"]
    stays_on = swabs["patient_id"].isin(watched) | (swabs["subject"] != "patient")
    swabs = swabs[swabs["sampled_at"] < midnight + DAY * stays_on.astype(int)].copy()
    reported = swabs["reported_at"].fillna(swabs["sampled_at"].dt.floor("D") + 2 * DAY)
    unreported = reported >= midnight
    swabs.loc[unreported, "result"] = rng.choice([0, 1, np.nan], unreported.sum())
    swabs.loc[unreported, "reported_at"] = midnight + DAY * rng.integers(1, 9, unreported.sum())
    isolates = swabs[unreported & (swabs["result"] == 1)].assign(isolate="9")
    tables["swabs"] = pd.concat([swabs[~unreported | (swabs["isolate"] != "2")], isolates])

    placing = stays["patient_id"].isin(watched).astype(int)
    limit = midnight + (DAY - pd.Timedelta(seconds=1)) * placing
    later = pd.Series(limit + pd.Timedelta(hours=1) * rng.choice([1, 30, 200, np.nan], len(stays)))
    # An open row beside an ended one for the same stay would be read as superseded by it.
    repeated = stays.duplicated(["patient_id", "start", "ward_id"], keep=False)
    later = later.mask(repeated, stays["end"])
    tables["stays"] = stays.assign(end=stays["end"].where(stays["end"] <= limit, later))[
        stays["start"] <= limit
    ]
    for name in ("observations", "contacts"):
        tables[name] = tables[name][tables[name][TIMES[name]] <= midnight]

    if future is not None:
        for name, time in TIMES.items():
            rows = future.tables()[name]
            # A watched patient's own swabs and moves of that day are part of the question.
            own = rows["patient_id"].isin(watched) | rows["patient_id"].isna()
            first = midnight + DAY * (own & (name in ("swabs", "stays"))).astype(int)
            tables[name] = pd.concat([tables[name].astype(object), rows[rows[time] > first]])
        patients = pd.concat([tables["patients"].astype(object), future.patients])
        tables["patients"] = patients.drop_duplicates("patient_id")
    shuffled = {name: table.sample(frac=1, random_state=seed) for name, table in tables.items()}
    return Cohort(**shuffled, options=cohort.options)


def asked(task, date, watched=()):
    rows, day = task.rows, parse_day(date, "date")
    on_the_day = rows["subject_id"].isin(watched) | (rows["subject"] != "patient")
    return np.flatnonzero(rows["day"] < day + on_the_day)


def spelt(features):
    """A later word turns a column of numbers into text, with the same numbers in it."""
    users = {name: as_text(column) for name, column in features.items() if "." in name}
    return features.assign(**users).reset_index(drop=True)


def inputs(task, rows):
    """All that a model is given about `rows`, by the user's ids."""
    graph, layout = task.view(snapshot_graph), task.record.entities
    nodes = graph.nodes
    seen = nodes["snapshot"].isin(nodes["snapshot"].iloc[graph.node_of_row[rows]])
    seen = (seen & (~nodes["guest"].astype(bool) | nodes["row"].isin(rows))).to_numpy()
    features = pd.concat(task.view(node_features, ("usual", *INPUTS)).values()).sort_index().copy()
    features["id"] = layout.names(nodes["entity"].to_numpy())
    features["kind"] = np.array(KINDS)[layout.kind[nodes["entity"]]]
    edges = (np.cumsum(seen) - 1)[graph.edges[:, seen[graph.edges[1]]]]
    assert seen[graph.edges[0, seen[graph.edges[1]]]].all()
    described = task.rows.filter(regex="^(target_id|eligible|stratum_)").iloc[rows]
    table = task.view(feature_table).iloc[rows]
    return spelt(described), spelt(table), spelt(features[seen]), pd.DataFrame(edges.T)


def assert_same_inputs(cohort, other, settings, date, watched):
    tasks = [build_task(each, settings_from(settings)) for each in (cohort, other)]
    before, after = (inputs(task, asked(task, date, watched)) for task in tasks)
    assert len(before[0]) > 5
    for one, another in zip(before, after, strict=True):
        assert_frame_equal(one, another, check_exact=True)


@pytest.mark.parametrize("seed", range(24))
def test_features_and_edges_ignore_the_future(messy, seed):
    rng = np.random.default_rng(seed)
    clock, date = seed % 3 > 0, f"2024-01-{rng.integers(7, 20):02d}"
    cohort, watched = messy(seed, clock), [f"P{k}" for k in rng.permutation(10)[:6]]
    future = messy(seed + 100, clock, names="new") if seed % 2 else None
    settings = {
        "seed": 10**seed,
        "graph": {"staff": seed % 4 < 2, "edges": "shuffled" if seed % 5 < 2 else "real"},
        "target": {"outcome": "acquisition" if seed % 7 == 0 else "carriage"},
    }
    other = another_future(cohort, date, seed, future, watched)
    assert_same_inputs(cohort, other, settings, date, watched)


def test_the_comparison_notices_results_that_come_early(messy):
    cohort, early = messy(0), {"target": {"results_known": "sampled"}}
    with pytest.raises(AssertionError, match="values are different"):
        assert_same_inputs(cohort, another_future(cohort, "2024-01-15", 0), early, "2024-01-15", ())


def briefly(model):
    spec, brief = model_spec(model), {"epochs": 3, "iterations": 8, "n_estimators": 4}
    return spec.pinned({name: value for name, value in brief.items() if name in spec.params})


def risks(cohort, model, settings, date, watched):
    """Tuned, calibrated risks and thresholds of the test targets up to `date`."""
    task, spec = build_task(cohort, settings_from(settings)), briefly(model)
    fold, day = outer_folds(task)[0], task.rows["day"].to_numpy()
    fit = fit_predictor(task, fold, spec, "cpu")
    assert fit.model.state is not None and len(fold.inner)
    # All that is left of the cohort is predicted at once, as in a study.
    rows = np.flatnonzero(day >= fold.start)
    found = pd.Series(fit.risks(task, rows), task.rows["target_id"].iloc[rows])
    return found[np.isin(rows, asked(task, date, watched))], fit.calibration


def assert_same_risks(cohort, other, model, settings, date, watched=()):
    before, after = (risks(each, model, settings, date, watched) for each in (cohort, other))
    assert before[1] == after[1]
    assert before[0].nunique() > 1
    pd.testing.assert_series_equal(before[0], after[0], check_exact=True)


@pytest.mark.parametrize("model", names("model"))
def test_every_models_tuned_risks_ignore_the_future(messy, model):
    seed = sum(model.encode())
    by_stay = model_spec(model).family == "gnn"
    size = {"clock": seed % 3 > 0, "days": 40, "patients": 120 if by_stay else 14}
    # The sharpest cut is at the fold's very start.
    date = "2024-02-04" if by_stay or seed % 2 else "2024-01-28"
    cohort, watched = messy(seed, **size), [f"P{k}" for k in range(0, 120, 2)]
    settings = {
        "cv": {"test_starts": ["2024-01-28"], "inner_folds": 2},
        "tuning": {"trials": 3, "batch": 2},
        "target": {"unit": "stay" if by_stay else "swab"},
        "graph": {
            "staff": model in ("stm_gnn", "gat"),
            "edges": "real" if seed % 5 else "shuffled",
        },
    }
    other = another_future(cohort, date, seed, messy(seed + 1, **size, names="new"), watched)
    assert_same_risks(cohort, other, model, settings, date, watched)


@pytest.mark.parametrize("seed", range(6))
def test_forecasts_labels_and_weights_ignore_the_future(messy, seed):
    size, date = {"clock": seed % 2, "days": 40, "patients": 30}, f"2024-01-{22 + seed}"
    cohort, settings = messy(seed, **size), {"target": {"horizon_days": (2, 5, 9)[seed % 3]}}
    other = another_future(cohort, date, seed, messy(seed + 1, **size, names="new"))
    assert_same_inputs(cohort, other, settings, date, ())
    before, after = (
        rows[rows["known_day"] <= parse_day(date, "date")].filter(
            regex="^(target_id|label|weight)$"
        )
        for rows in (build_task(each, settings_from(settings)).rows for each in (cohort, other))
    )
    assert before["label"].count() > 2
    assert_frame_equal(before.reset_index(drop=True), after.reset_index(drop=True))


@pytest.mark.parametrize("model", ["logistic", "stm_gnn", "stm_gnn_pretrained"])
def test_tuned_forecasts_ignore_the_future(model):
    cohort, future = (simulate("unit", seed, wards=2, days=90).cohort for seed in (0, 1))
    settings = {"cv": {"test_starts": ["2024-03-01"]}, "tuning": {"trials": 2}}
    settings["target"] = {"horizon_days": 7}
    other = another_future(cohort, "2024-03-04", 0, future)
    assert_same_risks(cohort, other, model, settings, "2024-03-04")


def fitted_without(task, fold, held_out, model):
    """A fold's risks, with the labels of `held_out` as they are and then turned round."""
    label = task.rows["label"]
    turned = task.changed(rows=task.rows.assign(label=label.mask(held_out, 1 - label)))
    for each in (task, turned):
        again = outer_folds(each)[fold]
        fit = fit_predictor(each, again, briefly(model))
        assert fit.model.state is not None and again.inner
        yield fit.calibration, fit.risks(each, again.test).tolist()


@pytest.mark.parametrize(
    ("model", "target"),
    [
        ("logistic", {}),
        ("stm_gnn", {"horizon_days": 3}),
        ("stm_gnn_pretrained", {}),
        ("gcn_in_ward", {"unit": "stay"}),
    ],
)
@pytest.mark.parametrize("split", ["ward", "cohort"])
def test_what_is_held_out_is_never_trained_tuned_or_calibrated_on(split, model, target):
    cv = {"split": split, "inner_folds": 2}
    settings = settings_from({"cv": cv, "target": target, "tuning": {"trials": 2}})
    one, other, third = (
        build_task(simulate("hospital", seed, wards=2, days=40).cohort, settings)
        for seed in range(3)
    )
    if split == "ward":
        task, stays, ward = one, one.cohort.stays, outer_folds(one)[1].ward
        patients = one.rows["subject_id"].isin(stays["patient_id"][stays["ward_id"] == ward])
        held_out = (one.rows["ward_id"] == ward) | patients
        assert (patients & (one.rows["ward_id"] != ward)).any()
    else:
        task = PooledTask.joining([other, one])
        held_out = task.rows.index >= len(other.rows)
    before, after = fitted_without(task, int(split == "ward"), held_out, model)
    assert before == after and len(set(before[1])) > 5
    if split == "cohort":
        # Any other cohort in its place gives the same model, which scores it as if it were alone.
        swapped = PooledTask.joining([other, third])
        fit = fit_predictor(swapped, outer_folds(swapped)[0], briefly(model))
        assert fit.risks(one, one.labelled) == pytest.approx(before[1], abs=1e-6)


@pytest.mark.parametrize("name", ["kpc-ltach", "neonatal-esbl"])
def test_real_cohorts_stay_ends_and_isolates_give_nothing_away(real_data, name):
    cohort = read_cohort(real_data / name)
    days = cohort.swabs["sampled_at"].dt.strftime("%Y-%m-%d")
    start, date = days.iloc[len(days) // 2], days.iloc[len(days) * 2 // 3]
    watched = cohort.swabs["patient_id"][days == date].tolist()
    other = another_future(cohort, date, 0, watched=watched)
    assert_same_inputs(cohort, other, {}, date, watched)
    settings = {"cv": {"test_starts": [start]}, "tuning": {"trials": 2}}
    for model in ("logistic", "stm_gnn", "stm_gnn_pretrained"):
        assert_same_risks(cohort, other, model, settings, date, watched)


def test_a_whole_run_on_a_cut_cohort_repeats_the_earlier_predictions(messy, tmp_path):
    from stm import read_csv, train

    cohort, date = messy(5, days=50, patients=16), "2024-02-08"
    settings = {
        "cv": {"test_starts": ["2024-01-25", "2024-02-03", "2024-02-12"], "interval_days": 7},
        "tuning": {"trials": 2, "objective": "balanced_accuracy"},
        "evaluation": {"resamples": 1},
    }
    runs = []
    for name, each in {"whole": cohort, "cut": another_future(cohort, date, 0)}.items():
        folder = tmp_path / name
        train(each, "stm_gnn", folder, params={"epochs": 3}, jobs=1, progress=False, **settings)
        runs.append(read_csv(folder / "predictions.csv").query("time < @date"))
    both = runs[0].merge(runs[1], on=["model", "target_id"])
    assert len(both) > 150 and set(both["fold_x"]) == {0, 1}
    for column in ("risk", "decision", "threshold"):
        assert (both[f"{column}_x"] == both[f"{column}_y"]).all()
