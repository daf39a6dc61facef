"""What every model must do. The time rule is tested on each in data/test_time_rule.py."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from torch_geometric.nn import HeteroConv, SAGEConv

from stm.catalogue import names
from stm.data.cohort.cohort import Cohort
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import Split, outer_folds
from stm.errors import InputError
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.model_folder import load_model, save_model
from stm.study.predictor import fit_predictor


class OwnClassifier(LinearDiscriminantAnalysis):
    def __init__(self, shrinkage=0.1):
        super().__init__(solver="lsqr", shrinkage=shrinkage)


class OwnNetwork(torch.nn.Module):
    def __init__(self, in_channels, width=8):
        super().__init__()
        features = in_channels["clinical"]
        self.skip, self.head = torch.nn.Linear(features, 1), torch.nn.Linear(width, 1)
        self.conv = HeteroConv({("clinical", "near", "clinical"): SAGEConv(features, width)})
        self.dropout = torch.nn.Dropout(0.1)

    def forward(self, data):
        heard = self.conv(data.x_dict, data.edge_index_dict)["clinical"]
        logits = {name: self.skip(x) for name, x in data.x_dict.items()}
        return logits | {"clinical": logits["clinical"] + self.head(self.dropout(heard.relu()))}


OWN = {
    "own_classifier": OwnClassifier,
    "own_network": {"_target_": OwnNetwork, "learning_rate": 0.1, "epochs": 6},
}
every_model = pytest.mark.parametrize("model", [*names("model"), *OWN])
BRIEF = {"epochs": 2, "iterations": 5, "n_estimators": 3}


def spec_of(model, **params):
    spec = model_spec(OWN.get(model, model))
    return spec.pinned({k: v for k, v in {"save_rows": True, **params}.items() if k in spec.params})


def unit_of(model):
    return "stay" if spec_of(model).family == "gnn" else "swab"


def task_of(cohort, unit, **settings):
    quick = {"cv": {"folds": 1, "inner_folds": 1, "test_share": 0.3}, "tuning": {"trials": 0}}
    return build_task(cohort, settings_from({**quick, "target": {"unit": unit}, **settings}))


def fitted(task, model, fold=None, **params):
    fold = fold or outer_folds(task)[0]
    predictor = fit_predictor(task, fold, spec_of(model, **params), "cpu")
    risks = predictor.risks(task, fold.test)
    assert risks.shape == fold.test.shape and ((risks >= 0) & (risks <= 1)).all()
    return predictor, risks


@cache
def planted(unit, seed=0):
    """Rooms of two, each for two weeks. In a third of them both patients carry, and it shows:
    in their earlier results, in each other's, and in a column of the patients table."""
    rng, patient = np.random.default_rng(0), np.arange(96 if unit == "swab" else 300)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(patient // 6 * 14, "D")
    carries = np.repeat(rng.random(len(patient) // 2) < 0.35, 2)
    marker = 3 * carries + rng.normal(size=len(patient)) / 3
    stays = pd.DataFrame(
        {"patient_id": patient, "start": start, "end": start + pd.Timedelta("13D")}
    )
    room = patient // 2 % 3
    swabs = [
        pd.DataFrame({"patient_id": patient, "sampled_at": start + pd.Timedelta(days=day)})
        for day in (3, 7, 11)
    ]
    cohort = Cohort(
        pd.concat(swabs).assign(result=np.tile(carries, 3).astype(int)),
        stays.assign(ward_id=room, room_id=room),
        pd.DataFrame({"patient_id": patient, "marker": marker}),
    )
    return task_of(cohort, unit, seed=seed)


@every_model
def test_it_learns_a_planted_signal_and_is_the_same_when_loaded(model, tmp_path):
    task = planted(unit_of(model))
    predictor, risks = fitted(task, model, iterations=30, n_estimators=20)
    test = outer_folds(task)[0].test
    # The schedule is the same for carriers as for others, so that model must find nothing.
    low, high = {"last_result": (0.8, 1), "swab_schedule": (0.4, 0.6)}.get(model, (0.9, 1))
    assert low < roc_auc_score(task.rows["label"][test], risks) <= high

    save_model(predictor, tmp_path / "model")
    loaded = load_model(tmp_path / "model", OWN.get(model))
    np.testing.assert_array_equal(loaded.risks(task, test), risks)
    np.testing.assert_array_equal(loaded.risks(task, test[:-8:-2]), risks[:-8:-2])
    assert loaded.risks(task, test[:0]).shape == (0,)


@every_model
def test_the_seed_alone_decides_its_risks(model):
    task = planted(unit_of(model))
    found = []
    for disturbance in range(2):
        np.random.seed(disturbance)
        torch.manual_seed(disturbance)
        found.append(fitted(task, model, **BRIEF)[1])
    np.testing.assert_array_equal(*found)
    if "epochs" in spec_of(model).params and spec_of(model).learner().needs_labels:
        assert (fitted(planted(unit_of(model), seed=1), model, **BRIEF)[1] != found[0]).any()


@every_model
def test_folds_with_one_class_or_no_rows_still_give_risks(model):
    task = planted(unit_of(model))
    fold, label = outer_folds(task)[0], task.rows["label"].to_numpy()
    (split,) = fold.inner
    negatives = Split(*(rows[label[rows] == 0] for rows in (split.train, split.validate)))
    fitted(task, model, replace(fold, inner=(negatives,)), **BRIEF)
    fitted(task, model, replace(fold, inner=()), **BRIEF)
    fitted(task, model, replace(fold, train=fold.train[:0], inner=()), **BRIEF)
    train = np.union1d(negatives.train, negatives.validate)
    risks = fitted(task, model, replace(fold, train=train, inner=(negatives,)), **BRIEF)[1]
    assert risks.max() < 0.05 or not spec_of(model).learner().needs_labels


LACKING = {
    "nothing": {},
    "rooms": {"record_rooms": False, "record_beds": False},
    "stays": {"record_stays": False},
    "any place": {"record_stays": False, "record_swab_places": False, "bed_swabs": 0},
    "environmental swabs": {"record_environmental_swabs": False},
    "patient swabs": {"record_patient_swabs": False},
}


@cache
def lacking(what, unit):
    hospital = {"days": 60, "stay_days": 9, "importation": 0.5, "screen_every": 4}
    cohort = simulate("paper", 1, **hospital, **LACKING.get(what, {})).cohort
    return task_of(cohort, unit, graph={"edges": "none" if what == "edges" else "real"})


@every_model
def test_it_fits_and_applies_to_cohorts_that_lack_things(model):
    unit = unit_of(model)
    kinds = [*LACKING, "edges"] if unit == "swab" else ["nothing", "rooms"]
    if spec_of(model).variant_of or model == "own_network":
        kinds = ["any place" if unit == "swab" else "rooms"]
    for what, other in zip(kinds, np.roll(kinds, -1), strict=True):
        predictor, _ = fitted(lacking(what, unit), model, **BRIEF)
        elsewhere = lacking(str(other), unit)
        assert np.isfinite(predictor.risks(elsewhere, elsewhere.labelled)).all()


@pytest.mark.parametrize("model", ["logistic", "stm_gnn"])
def test_it_finds_nothing_in_a_null_hospital(model):
    aurocs = []
    for seed in range(3):
        task = task_of(simulate("null", seed, wards=4).cohort, "swab")
        labels = task.rows["label"][outer_folds(task)[0].test]
        aurocs.append(roc_auc_score(labels, fitted(task, model, epochs=15)[1]))
    assert np.mean(aurocs) == pytest.approx(0.5, abs=0.03)


def test_edges_alone_tell_stm_gnn_of_room_mates():
    from stm.evaluation.scores import score
    from stm.study.fold_work import prediction_table

    cohort, tables = simulate("hospital", 0, only_route="roommate").cohort, []
    for edges in ("real", "none"):
        task = task_of(cohort, "swab", features={"neighbours": False}, graph={"edges": edges})
        table = prediction_table(task, outer_folds(task)[0].test, *fitted(task, "stm_gnn"), 0)
        tables.append(table.assign(model=edges))
    gains = score(pd.concat(tables), 200).compare([("real", "none")])
    assert (
        gains.query("metric == 'auroc' and stratum == 'never_positive_patients'").ci_low.item() > 0
    )


def test_an_own_network_takes_the_blocks_that_it_lists():
    spec = {"_target_": OwnNetwork, "epochs": 1, "features": ["occasion", "carriage"]}
    task = planted("swab")
    predictor = fit_predictor(task, fold := outer_folds(task)[0], model_spec(spec), "cpu")
    assert "carrier_odds" in predictor.model.state.encoders["clinical"].names
    assert np.ptp(predictor.risks(task, fold.test)) > 0


def test_an_own_network_that_skips_a_node_type_is_told_so():
    class PatientsOnly(OwnNetwork):
        def forward(self, data):
            return {"clinical": super().forward(data)["clinical"]}

    task = lacking("nothing", "swab")
    with pytest.raises(InputError, match=r"PatientsOnly must return.*'environmental' nodes"):
        fit_predictor(task, outer_folds(task)[0], model_spec(PatientsOnly), "cpu")


@pytest.mark.parametrize(
    ("model", "params"),
    [("logistic", {"C": -1}), ("catboost", {"depth": 99}), ("knn", {"neighbours": 3})],
)
def test_a_classic_models_bad_parameter_is_the_users_mistake(model, params):
    task = planted("swab")
    with pytest.raises(InputError, match=f"cannot be fitted with.*{next(iter(params))}"):
        fit_predictor(task, outer_folds(task)[0], model_spec(model).pinned(params), "cpu")


def test_staff_nodes_carry_risk_between_single_rooms():
    """Each week, each nurse sees a patient whose result is known, then one in another room, who
    catches whatever the first one has."""
    rng, pair = np.random.default_rng(0), np.arange(240)
    monday = pd.Timestamp("2024-01-01") + pd.to_timedelta(pair // 8 * 7, "D")
    result = rng.integers(2, size=len(pair))

    def table(role, day, time, **columns):
        ids = [f"{role}{k}" for k in pair]
        return pd.DataFrame({"patient_id": ids, time: monday + pd.Timedelta(days=day), **columns})

    def both(days, time, **columns):
        return pd.concat(table(*each, time, **columns) for each in zip("ab", days, strict=True))

    stays = both((0, 0), "start", end=monday + pd.Timedelta("7D"))
    cohort = Cohort(
        both((1, 6), "sampled_at", result=result),
        stays.assign(room_id=stays["patient_id"]),
        contacts=both((4, 5), "contact_at", staff_id=pair % 8),
    )
    aurocs = []
    for staff in (True, False):
        task = task_of(cohort, "swab", features={"neighbours": False}, graph={"staff": staff})
        rows = task.rows.iloc[outer_folds(task)[0].test].assign(risk=fitted(task, "stm_gnn")[1])
        second = rows[rows["subject_id"].str.startswith("b")]
        aurocs.append(roc_auc_score(second["label"], second["risk"]))
    assert aurocs[0] > 0.95 and aurocs[1] < 0.65
