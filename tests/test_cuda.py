"""The same code on CUDA. All but the last test need only torch, pandas, SciPy and safetensors."""

from itertools import islice

import numpy as np
import pytest
import torch

from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import outer_folds
from stm.learners.learner import Trial
from stm.learners.network import NetworkLearner, windows_of
from stm.models import GAT, STMGNN, TGN, AttentionLSTM, GraphSAGE
from stm.settings import settings_from
from stm.training.repeatable import repeatable

pytestmark = pytest.mark.gpu
CUDA = "cuda"
every_network = pytest.mark.parametrize("network", [STMGNN, AttentionLSTM, GAT, GraphSAGE, TGN])
TRIALS = [
    Trial({"learning_rate": rate, "epochs": 8, "patience": 2}, seed)
    for seed, rate in enumerate([0.003, 0.1])
]


@pytest.fixture(scope="module")
def task():
    settings = settings_from({"cv": {"folds": 1}, "graph": {"staff": True}})
    return build_task(simulate("unit", 0, wards=4, room_swabs=0.5).cohort, settings)


def trainer_of(task, network, device, **params):
    learner, fold = NetworkLearner(network, device), outer_folds(task)[0]
    data = learner.prepare(task, fold, {})
    (trainer,) = learner.trainers(data, [trial.but(**params) for trial in TRIALS], fold.inner)
    return trainer, data


@every_network
def test_one_steps_outputs_and_gradients_equal_the_cpus(task, network):
    found = []
    for device in ("cpu", CUDA):
        with repeatable(device):
            trainer, data = trainer_of(task, network, device)
            replicas, graph = trainer.replicas, task.view(snapshot_graph)
            window = next(windows_of(graph, data.x, replicas.network.history, device))
            (logits,) = replicas.network.unroll([window])
            assert logits.device.type == device
            found.append((logits.detach().cpu(), replicas.gradient(logits.sigmoid().mean()).cpu()))
    torch.testing.assert_close(*found, atol=1e-5, rtol=1e-3)


@every_network
def test_an_epoch_never_waits_for_the_device(task, network):
    with repeatable(CUDA):
        trainer, _ = trainer_of(task, network, CUDA)
        trainer.epoch()
        torch.cuda.set_sync_debug_mode("error")
        try:
            logits = trainer.epoch()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert logits.isfinite().all()


@every_network
@pytest.mark.parametrize("dropout", [0, 0.2])
def test_replayed_epochs_equal_plain_ones(task, network, dropout):
    with repeatable(CUDA):
        trainer, _ = trainer_of(task, network, CUDA, dropout=dropout)
        plain = [trainer.epoch().cpu() for _ in range(4)]
    with repeatable(CUDA):
        trainer, _ = trainer_of(task, network, CUDA, dropout=dropout)
        replayed = [logits.cpu() for logits in islice(trainer.epochs(), 4)]
    torch.testing.assert_close(replayed, plain, atol=1e-4, rtol=1e-3)


@every_network
def test_the_same_seed_gives_the_same_predictions_on_either_device(task, network, tmp_path):
    learner, fold = NetworkLearner(network, CUDA), outer_folds(task)[0]
    found = []
    for _ in range(2):
        data = learner.prepare(task, fold, {})
        outcome = learner.validate(data, TRIALS)[0]
        state, _ = learner.fit(data, outcome.trial)
        found.append(np.r_[outcome.logits, learner.predict(state, task, fold.test)])
    np.testing.assert_array_equal(*found)

    learner.save(state, tmp_path)
    on_cpu = NetworkLearner(network, "cpu")
    loaded = on_cpu.predict(on_cpu.load(tmp_path), task, fold.test)
    np.testing.assert_allclose(loaded, found[0][-len(loaded) :], atol=1e-9)


@pytest.mark.parametrize("model", ["stm_gnn", "stm_gnn_pretrained", "gcn_in_ward"])
def test_a_whole_study_scores_as_on_the_cpu(task, model, tmp_path):
    for library in ("omegaconf", "optuna", "skops"):
        pytest.importorskip(library)
    from stm import train
    from stm.output import read_json

    settings = {
        "target": {"unit": "stay" if model == "gcn_in_ward" else "swab"},
        "cv": {"folds": 2},
        "tuning": {"trials": 2},
        "params": {} if model == "stm_gnn_pretrained" else {"epochs": 8},
    }
    aurocs = []
    for number, device in enumerate(["cpu", CUDA]):
        folder = tmp_path / str(number)
        comparison = train(task.cohort, model, folder, device=device, jobs=1, **settings)
        assert read_json(folder / "run.json")["device"] == device
        aurocs.append(comparison.sections[0].metric(model).value)
    assert aurocs[1] == pytest.approx(aurocs[0], abs=0.02)
