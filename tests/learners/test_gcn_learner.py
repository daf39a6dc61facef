import math

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import DAY, parse_day
from stm.data.simulation import simulate
from stm.data.simulation.mimic import write_mimic
from stm.data.sources.mimic import read_mimic
from stm.data.targets.build import build_screening_task, build_task
from stm.data.targets.folds import outer_folds
from stm.errors import InputError
from stm.learners import gcn
from stm.learners.gcn import GCNLearner
from stm.learners.learner import Trial
from stm.settings import CrossValidation, Features, Graph, Settings, Target
from stm.training.trainer import Trainer

BOTH_PROTOCOLS = pytest.mark.parametrize("results_known", ["reported", "sampled"])
START, CUT = "2101-04-20", "2101-05-10"


def simulated(factory, transfers, **options):
    folder = factory.mktemp("mimic")
    write_mimic(folder, transfers, **options)
    return read_mimic(folder, 3, cache=False)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return simulated(tmp_path_factory, 1_000)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return simulated(tmp_path_factory, 40_000)


@pytest.fixture(scope="module")
def random_cultures(tmp_path_factory):
    return simulated(tmp_path_factory, 8_000, random_cultures=True)


def settings(results_known="reported", neighbours=True, edges="real", **cv):
    return Settings(
        target=Target(unit="stay", organisms=["enterobacteriaceae"], results_known=results_known),
        features=Features(neighbours=neighbours),
        graph=Graph(edges=edges),
        cv=CrossValidation(**{"folds": 1, "inner_folds": 1, **cv}),
    )


def fitted(task, device="cpu", **params):
    learner, (fold,) = GCNLearner(device), outer_folds(task)
    data = learner.prepare(task, fold, params)
    (validation,) = learner.validate(data, [Trial(params, seed=0)])
    return learner.fit(data, validation.trial)[0], fold


def risks(state, task, rows=None):
    rows = np.arange(len(task.rows)) if rows is None else rows
    return pd.Series(GCNLearner().predict(state, task, rows), task.rows["target_id"].iloc[rows])


def changed(cohort, **tables):
    return Cohort(**{**cohort.tables(), **tables}, options=cohort.options, origin=cohort.origin)


def aurocs(task, links):
    """On resamples of the test rows, which are the same for any links."""
    state, fold = fitted(task, links=links, epochs=60)
    scores = risks(state, task, fold.test).to_numpy()
    label, rng = task.rows["label"].to_numpy()[fold.test], np.random.default_rng(0)
    draws = rng.integers(len(label), size=(30, len(label)))
    return np.array([roc_auc_score(label[draw], scores[draw]) for draw in draws])


@BOTH_PROTOCOLS
def test_flipping_a_stays_culture_never_changes_its_own_risk(small, results_known):
    task = build_task(small, settings(results_known))
    state, _ = fitted(task, links="all", epochs=10, own_features=True)
    before, swabs, others_moved = risks(state, task), task.record.swabs, 0
    cultured = task.rows[task.rows["stay"].isin(swabs["stay"])]
    chosen = cultured.groupby(["label", "positive_on_admission"]).head(2)
    assert chosen["positive_on_admission"].any() and chosen["label"].nunique() == 2
    for row in chosen.itertuples():
        own = (swabs["stay"] == row.stay) & (swabs["known"] > row.day)
        flipped = small.swabs.copy()
        flipped.loc[own, ["result", "organism"]] = (0, None) if row.label else (1, "E. coli")
        after = risks(state, build_task(changed(small, swabs=flipped), task.settings))
        assert after[row.target_id] == before[row.target_id]
        others_moved += not after.equals(before)
    assert others_moved


@BOTH_PROTOCOLS
def test_with_random_cultures_no_gcn_beats_the_control(random_cultures, results_known):
    task = build_task(random_cultures, settings(results_known))
    control = aurocs(task, "none")
    for links in ("in_ward", "out_ward", "all"):
        gains = aurocs(task, links) - control
        assert gains.mean() < 3 * gains.std()


def test_that_check_would_catch_neighbours_labels_passed_along_edges(random_cultures, monkeypatch):
    monkeypatch.setattr(gcn, "FROM_NEIGHBOURS_LABELS", ())
    task = build_task(random_cultures, settings("sampled"))
    gains = aurocs(task, "in_ward") - aurocs(task, "none")
    assert gains.mean() > 3 * gains.std()


@BOTH_PROTOCOLS
def test_the_in_ward_gcn_finds_the_planted_route(planted, results_known):
    task = build_task(planted, settings(results_known, neighbours=False))
    in_ward = aurocs(task, "in_ward")
    for control in ("none", "out_ward"):
        gains = in_ward - aurocs(task, control)
        assert gains.mean() > 2 * gains.std()


def cut_off(cohort, date):
    """What the hospital knew at 00:00 on a date."""
    swabs, stays, contacts, now = cohort.swabs, cohort.stays, cohort.contacts, pd.Timestamp(date)
    swabs, stays = swabs[swabs["sampled_at"] < now], stays[stays["start"] <= now]
    reported = swabs["sampled_at"] + pd.Timedelta(days=2) < now
    return changed(
        cohort,
        swabs=swabs.assign(
            **{name: swabs[name].where(reported) for name in ("result", "organism")}
        ),
        stays=stays.assign(end=stays["end"].where(stays["end"] <= now)),
        patients=cohort.patients[cohort.patients["patient_id"].isin(stays["patient_id"])],
        contacts=contacts[contacts["contact_at"] <= now],
    )


def with_bare_dates(cohort):
    tables = cohort.tables()
    for table in tables.values():
        for name in table.select_dtypes("datetime"):
            table[name] = table[name].dt.floor("D")
    return changed(cohort, **tables)


@pytest.mark.parametrize("bare_dates", [False, True])
@pytest.mark.parametrize("edges", ["real", "shuffled"])
def test_cutting_the_cohort_off_changes_no_earlier_prediction(small, bare_dates, edges):
    cohort = with_bare_dates(small) if bare_dates else small
    chosen, found = settings(edges=edges, split="time", test_starts=[START]), []
    for version in (cohort, cut_off(cohort, CUT)):
        task = build_task(version, chosen)
        state, _ = fitted(task, links="all", epochs=20)
        earlier = np.flatnonzero(task.rows["day"] <= parse_day(CUT, "cut"))
        found.append(risks(state, task, earlier))
    assert len(found[0]) > 150
    pd.testing.assert_series_equal(*found, rtol=0, atol=1e-5)


@pytest.mark.parametrize("days_into_stay", [0, 2])
def test_the_time_rule_holds_on_a_swab_cohort_with_moves_between_rooms(days_into_stay):
    cohort = simulate("unit", seed=1, clock_times=True).cohort
    cohort = changed(cohort, swabs=cohort.swabs.assign(reported_at=pd.NaT))
    start, cut = (str(t.date()) for t in cohort.stays["start"].quantile([0.5, 0.7]))
    chosen, found = settings(test_starts=[start]), []
    chosen.target = Target(unit="stay", days_into_stay=days_into_stay)
    for version in (cohort, cut_off(cohort, cut)):
        task = build_task(version, chosen)
        state, _ = fitted(task, links="all", epochs=10)
        begun = task.nodes["start"].to_numpy()[task.rows["node"]] // DAY < parse_day(cut, "cut")
        found.append(
            risks(state, task, np.flatnonzero(begun & (task.rows["day"] <= parse_day(cut, "cut"))))
        )
    assert len(task.nodes) < len(version.stays) and len(found[0]) > 50
    pd.testing.assert_series_equal(*found, rtol=0, atol=1e-5)


def test_screening_gives_what_validation_gave_for_that_day(small):
    task = build_task(small, settings())
    state, _ = fitted(task, links="all", epochs=10)
    day = int(task.rows["day"].mode()[0])
    today = build_screening_task(cut_off(small, np.datetime64(day, "D")), task.settings, day)
    asked = risks(state, today, np.flatnonzero(today.rows["day"] == day))
    due = risks(state, task, np.flatnonzero(task.rows["day"] == day))
    assert len(asked) > len(due) > 1
    np.testing.assert_allclose(asked[due.index], due, atol=1e-6)


def test_screening_in_hindsight_sees_nothing_after_its_day(small):
    task, day = build_task(small, settings("sampled")), parse_day(CUT, "cut")
    state, _ = fitted(task, links="all", epochs=10)
    taken = small.swabs[small.swabs["sampled_at"] < CUT]
    found = []
    for version in (small, changed(cut_off(small, CUT), swabs=taken)):
        today = build_screening_task(version, task.settings, day)
        found.append(risks(state, today, np.flatnonzero(today.rows["day"] == day)))
    pd.testing.assert_series_equal(*found)


@BOTH_PROTOCOLS
def test_a_saved_model_gives_the_same_risks(small, results_known, tmp_path):
    task, learner = build_task(small, settings(results_known)), GCNLearner()
    state, _ = fitted(task, epochs=10, layers=3, dropout=0.3)
    learner.save(state, tmp_path)
    loaded = learner.load(tmp_path)
    assert risks(loaded, task).equals(risks(state, task))
    assert learner.cutoff(loaded) == learner.cutoff(state)


def test_class_weights_are_undone_and_the_threshold_is_on_the_raw_score(random_cultures):
    task = build_task(random_cultures, settings("sampled"))
    state, fold = fitted(task, epochs=10)
    share = task.rows["label"].iloc[fold.train].mean()
    assert np.mean(1 / (1 + np.exp(-risks(state, task)))) == pytest.approx(share, abs=0.02)
    counts = task.rows["label"].iloc[fold.train].value_counts() + 0.5
    assert GCNLearner().cutoff(state) == pytest.approx(math.log(9 * counts[1] / counts[0]))


def test_swab_targets_and_unsound_settings_are_refused(small):
    with pytest.raises(InputError, match=r"target\.unit=stay"):
        GCNLearner().view(build_task(small), {})
    task = build_task(small, settings())
    for params in ({"epochs": 0}, {"threshold": 90}, {"hiden": 3}, {"links": "inward"}):
        with pytest.raises(InputError):
            GCNLearner().view(task, params)


@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu_and_never_waits_inside_an_epoch(small, monkeypatch):
    task, train = build_task(small, settings("sampled")), Trainer.epoch
    expected = risks(fitted(task, epochs=10)[0], task)

    def strictly(trainer, **options):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return train(trainer, **options)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Trainer, "epoch", strictly)
    state, _ = fitted(task, "cuda", epochs=10)
    found = GCNLearner("cuda").predict(state, task, np.arange(len(task.rows)))
    np.testing.assert_allclose(found, expected, atol=1e-3)
