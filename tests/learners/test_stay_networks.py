"""Networks on stay targets, in a cohort with no rooms."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.nn import SAGEConv

import stm
from stm.data import Cohort, build_snapshots, build_stay_graph, build_task, simulate
from stm.data.graphs.stay_graph import stay_graph
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc
from stm.learners.spec import model_spec
from stm.models.gcn import GCN
from stm.settings import settings_from
from stm.study.predictor import fit_predictor

QUICK = {
    "tuning": {"trials": 0},
    "cv": {"folds": 1, "inner_folds": 1},
    "jobs": 1,
    "progress": False,
}
STAYS = {"target": {"unit": "stay"}, "graph": {"kind": "stays"}}


class Own(torch.nn.Module):
    def __init__(self, in_channels):
        super().__init__()
        self.conv = SAGEConv(in_channels["clinical"], 1)

    def forward(self, data):
        return {"clinical": self.conv(data["clinical"].x, data["clinical", "clinical"].edge_index)}


@pytest.fixture(scope="module")
def wards():
    return simulate("unit", seed=2, days=90, wards=2, record_rooms=False, importation=0.3).cohort


@pytest.mark.parametrize(
    ("model", "protocol"), [("graphsage", "prospective"), ("stm_gnn", "paper"), (Own, "paper")]
)
def test_they_get_the_stay_graph_and_keep_it(wards, tmp_path, no_page, model, protocol):
    risks = []
    for edges in ("real", "none"):
        settings = {"protocol": protocol, "target": {"unit": "stay"}, "graph": {"edges": edges}}
        stm.train(wards, model, tmp_path / edges, params={"epochs": 2}, **settings, **QUICK)
        risks.append(
            stm.predict(wards, tmp_path / edges, model=model).risks.set_index("subject_id")["risk"]
        )
    assert stm.load_model(tmp_path / "real", model).settings.graph.kind == "stays"
    assert (risks[0] - risks[1]).abs().min() > 1e-6


def test_it_is_the_gcns_graph(wards):
    settings = settings_from(STAYS)
    (data,) = build_snapshots(wards, settings)
    task = build_task(wards, settings)
    patient = task.nodes["entity"].to_numpy()
    expected = patient[stay_graph(task).edge_index].T.tolist()
    found = data["clinical"].n_id[data["clinical", "clinical"].edge_index].T.tolist()
    assert len(found) > 500 and sorted(found) == sorted(expected)


def test_the_stay_graph_as_pyg_data_ignores_the_future(wards):
    cut, day = "2024-02-20", np.datetime64("2024-02-20").astype(int)
    swabs, stays = wards.swabs, wards.stays
    later = swabs["sampled_at"] >= cut
    other = Cohort(
        swabs.assign(result=swabs["result"].mask(later, 1 - swabs["result"])),
        stays[stays["start"] < "2024-03-01"],
        wards.patients,
    )
    data, changed = (
        build_stay_graph(cohort, scale_before=cut)
        for cohort in (Cohort(swabs, stays, wards.patients), other)
    )
    assert data.validate() and data.directed and len(data.feature_names) == data.num_features
    rows, labelled = build_task(wards, settings_from(STAYS)).rows, ~data.y.isnan()
    np.testing.assert_array_equal(data.y[labelled], rows["label"].dropna())
    np.testing.assert_array_equal(data.day[data.row >= 0], rows["day"])
    assert (data.known_day > data.day).all()

    torch.manual_seed(0)
    model = GCN(data.num_features, directed=data.directed)
    before, after = (model(each.x, each.edge_index)[each.day <= day] for each in (data, changed))
    assert 30 < len(before) < changed.num_nodes < data.num_nodes
    torch.testing.assert_close(before, after)


@pytest.mark.parametrize("known", ["reported", "sampled"])
def test_no_stays_own_result_reaches_its_risk(wards, known):
    settings = settings_from(
        {
            **STAYS,
            "target": {"unit": "stay", "results_known": known},
            "cv": {"folds": 1},
            "tuning": {"trials": 0},
        }
    )
    task = build_task(wards, settings)
    (fold,) = outer_folds(task)
    fit = fit_predictor(task, fold, model_spec("graphsage").pinned({"epochs": 3}), "cpu")
    row = fold.test[task.rows["label"].to_numpy()[fold.test] == 1][0]
    target, swabs = task.rows.iloc[row], wards.swabs
    own = (swabs["patient_id"] == target["subject_id"]) & (
        swabs["sampled_at"] >= pd.Timestamp(target["day"], unit="D")
    )
    other = build_task(
        Cohort(**{**wards.tables(), "swabs": swabs.assign(result=swabs["result"].mask(own, 0))}),
        settings,
    )
    (same,) = np.flatnonzero(other.rows["target_id"] == target["target_id"])
    assert other.rows["label"][same] == 0
    assert fit.risks(other, np.array([same])) == fit.risks(task, np.array([row]))


def test_by_default_a_gcn_keeps_a_stays_own_features():
    task = build_task(
        simulate("hospital", seed=5, days=150).cohort,
        settings_from({"target": {"unit": "stay"}, "cv": {"folds": 1}, "tuning": {"trials": 0}}),
    )
    (fold,) = outer_folds(task)
    scores = [
        auroc(
            task.rows["label"][fold.test],
            fit_predictor(task, fold, model_spec(name), "cpu").risks(task, fold.test),
        )
        for name in ("gcn_in_ward", "gcn_no_edges")
    ]
    assert scores[0] > scores[1] - 0.04 > 0.55
