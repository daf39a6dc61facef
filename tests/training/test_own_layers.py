"""Subclasses as a researcher would write them, with the layers of torch and PyG."""

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.data import Data

import stm
from stm.data import Cohort, build_task, simulate
from stm.data.targets.folds import outer_folds
from stm.learners.learner import Trial
from stm.learners.spec import model_spec
from stm.models import GAT, STMGNN, SnapshotNetwork, Step
from stm.models.layers import Linear
from stm.settings import settings_from

CV = {"test_starts": ["2024-02-01"], "inner_folds": 2}
CUT = "2024-02-12"


class InStep(STMGNN):
    def __init__(self, in_channels, width=8):
        super().__init__(in_channels, width)
        self.mix = nn.Sequential(
            nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(0.2), nn.LayerNorm(width)
        )
        self.norm, self.cell = nn.LazyBatchNorm1d(), nn.GRUCell(width, width)
        self.sage, self.never_called = pyg.SAGEConv(-1, width), pyg.SAGEConv(-1, width)
        self.message_passing = pyg.GATConv(width, width // 2, heads=2, dropout=0.1)
        self.head = nn.Linear(2 * width, 1)

    def step(self, x, wave, past, state):
        x = x + self.norm(self.sage(self.mix(x), wave.edge_index))
        return super().step(self.cell(x, state), wave, past, state)


class InForward(STMGNN):
    def __init__(self, in_channels):
        super().__init__(dict.fromkeys(in_channels, 8), 8)
        self.first = nn.ModuleDict(
            {name: nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8)) for name in in_channels}
        )
        self.conv, self.dropout = pyg.GATConv(-1, 8), nn.Dropout(0.2)

    def forward(self, snapshot):
        for name, layer in self.first.items():
            snapshot[name].x = self.dropout(layer(snapshot[name].x))
        edge_index = snapshot["clinical", "clinical"].edge_index
        snapshot["clinical"].x = self.conv(snapshot["clinical"].x, edge_index)
        return super().forward(snapshot)


class Stacked(SnapshotNetwork):
    def __init__(self, in_channels, noise=0.0):
        super().__init__(in_channels, 4, 4)
        self.mix, self.noise = Linear(4, 4), noise

    def step(self, x, wave, past, state):
        x = nn.functional.dropout(self.mix(x).tanh(), self.noise, self.training)
        return Step(x, x, x)


@pytest.fixture(scope="module")
def cohort():
    return simulate("paper", 1, days=60, stay_days=12, importation=0.4, screen_every=4).cohort


@pytest.fixture(scope="module")
def task(cohort):
    return build_task(cohort, settings_from({"cv": CV}))


def prepared(model, task):
    learner = model_spec(model).learner()
    return learner, learner.prepare(task, outer_folds(task)[0], {})


@pytest.mark.parametrize("model", [InStep, InForward])
def test_it_trains_loads_and_keeps_the_time_rule(cohort, tmp_path, no_page, model):
    quick = {"cv": CV, "tuning": {"trials": 0}, "evaluation": {"resamples": 1}, "jobs": 1}
    stm.train(cohort, model, tmp_path, params={"epochs": 2}, progress=False, **quick)
    found = stm.read_csv(tmp_path / "predictions.csv")
    found = found[(found["model"] == model.__name__) & (found["time"] < CUT)]
    assert found["risk"].nunique() > 10

    swabs = cohort.swabs[cohort.swabs["sampled_at"] < CUT]
    loaded = stm.load_model(tmp_path / "folds/0", model)
    earlier = build_task(Cohort(**{**cohort.tables(), "swabs": swabs}), loaded.settings)
    rows = pd.Index(earlier.rows["target_id"]).get_indexer(found["target_id"])
    np.testing.assert_allclose(loaded.risks(earlier, rows), found["risk"], atol=1e-5)
    assert stm.predict(cohort, tmp_path, model=model).risks["risk"].between(0, 1).all()


def test_every_added_layer_learns(task):
    learner, data = prepared(InStep, task)
    trial = Trial({"epochs": 1, "weight_decay": 0}, 0)
    before = learner.initial(data, trial).state_dict()
    after = learner.fit(data, trial)[0].network.state_dict()
    added = "mix.0.weight mix.1.running_mean mix.3.weight norm.weight cell.weight_hh head.weight"
    for name in [*added.split(), "sage.lin_l.weight", "message_passing.att_src"]:
        assert not torch.equal(before[name], after[name]), name


@pytest.mark.parametrize(
    ("model", "params", "trainers"),
    [(InStep, {}, 2), (Stacked, {}, 1), (Stacked, {"noise": 0.5}, 2)],
)
def test_it_is_stacked_only_if_no_trial_then_depends_on_another(task, model, params, trainers):
    learner, data = prepared(model, task)
    trials = [Trial({"epochs": 2, **params}, seed) for seed in range(2)]
    assert len(learner.trainers(data, trials[:1], data.fold.inner)) == trainers
    together, alone = learner.validate(data, trials)[1], learner.validate(data, trials[1:])[0]
    np.testing.assert_allclose(together.logits, alone.logits, atol=1e-5)


def test_pygs_layer_in_a_step_gives_what_it_gives_alone():
    model, data = GAT(3, 4, layers=1), Data(torch.randn(4, 3), torch.tensor([[0, 1], [1, 2]]))
    model.layers[0] = conv = pyg.GATConv(4, 2, heads=2)
    x = data.x @ model.embeddings[0].weight[0]
    expected = nn.functional.elu(x + conv(x, data.edge_index)) @ model.head.weight[0, :, 0]
    torch.testing.assert_close(model(data), expected)


@pytest.mark.parametrize(
    "layers",
    [
        {"norm": pyg.LayerNorm(8)},
        {"norm": pyg.GraphNorm(8)},
        {"norm": nn.BatchNorm1d(8, track_running_stats=False)},
        {"sage": pyg.SAGEConv(8, 8, flow="target_to_source")},
    ],
)
def test_a_layer_that_hears_from_later_days_or_from_guests_is_refused(task, layers):
    class Pooling(InStep):
        def __init__(self, in_channels):
            super().__init__(in_channels)
            self._modules.update(layers)

    learner, data = prepared(Pooling, task)
    with pytest.raises(stm.InputError, match="time rule"):
        learner.validate(data, [Trial({}, 0)])


def test_pooling_that_starts_at_zero_is_refused_too(task):
    class Gated(Stacked):
        def __init__(self, in_channels):
            super().__init__(in_channels)
            self.gate = nn.Parameter(torch.zeros(4))

        def step(self, x, wave, past, state):
            return super().step(x + self.gate * x.mean(0), wave, past, state)

    learner, data = prepared(Gated, task)
    with pytest.raises(stm.InputError, match="time rule"):
        learner.fit(data, Trial({"epochs": 2}, 0))
