"""A replica learns what the same fit learns alone, with torch's own optimiser."""

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.testing import assert_close

from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import final_fold
from stm.learners.learner import Trial
from stm.learners.network import windows_of
from stm.learners.spec import model_spec
from stm.training.policy import Policy
from stm.training.replicas import MAX_GRADIENT_NORM, Replicas

NETWORKS = ["stm_gnn", "lstm", "gat", "graphsage", "tgn"]
RATES, DECAYS = [0.01, 0.05, 0.002], [0.1, 0.0, 0.01]


@pytest.fixture(scope="module")
def task():
    return build_task(simulate("paper", 0, days=120).cohort)


@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_gradients_and_steps_equal_a_lone_fit_with_adam(task, name):
    learner = model_spec(name).learner()
    data = learner.prepare(task, final_fold(task), {})
    torch.manual_seed(0)
    shape = {"hidden_channels": 4, "layers": 2} | ({} if name == "graphsage" else {"heads": 2})
    alone = [learner.network(data.in_channels, **shape).double() for _ in RATES]
    replicas = Replicas(alone, list(map(Policy, RATES, DECAYS)))
    optimisers = [
        torch.optim.Adam(
            [
                {"params": [p for p in network.parameters() if p.dim() > 2], "weight_decay": decay},
                {"params": [p for p in network.parameters() if p.dim() <= 2]},
            ],
            rate,
        )
        for network, rate, decay in zip(alone, RATES, DECAYS, strict=True)
    ]
    graph = task.view(snapshot_graph)
    window = next(windows_of(graph, data.x, alone[0].history, dtype=torch.float64))
    label = torch.rand(len(window.nodes), 1, dtype=torch.float64).round()
    # The first replica's gradient is clipped, and the last one's is not.
    scale = torch.tensor([100, 1, 0.01], dtype=torch.float64)

    def outputs(network, members):
        (logits,) = network.unroll([window])
        losses = cross_entropy(logits, label.expand_as(logits), reduction="none")
        return logits, losses.mean(0) @ scale[members]

    members = [0, 1, 2]
    for step, moves in enumerate([[1, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1], [1, 1]]):
        if step == 3:
            members = [0, 2]
            replicas.keep(torch.tensor(members))
        gradients = replicas.gradient(outputs(replicas.network, members)[1])
        logits, loss = outputs(replicas.network, members)
        replicas.step(loss, torch.tensor(moves, dtype=torch.float64)[:, None])
        for k, member in enumerate(members):
            parameters = list(alone[member].parameters())
            own_logits, own_loss = outputs(alone[member], [member])
            own = torch.autograd.grad(own_loss, parameters, materialize_grads=True)
            assert_close(logits[:, k], own_logits[:, 0])
            assert_close(gradients[k], torch.cat([part.flatten() for part in own]))
            if moves[k]:
                for parameter, part in zip(parameters, own, strict=True):
                    parameter.grad = part.contiguous()
                torch.nn.utils.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
                optimisers[member].step()
            assert_close(replicas.weights[k], torch.cat([p.flatten() for p in parameters]))


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_a_trial_stops_and_scores_as_it_would_alone(task, dropout):
    learner = model_spec("stm_gnn").learner()
    data = learner.prepare(task, final_fold(task), {})
    trials = [
        Trial({"learning_rate": rate, "epochs": 10, "patience": 2, "dropout": dropout}, seed)
        for seed, rate in enumerate([0.1, 0.003, 0.03])
    ]
    together = learner.validate(data, trials)
    assert len({outcome.passes for outcome in together}) > 1
    for trial, outcome in zip(trials, together, strict=True):
        (alone,) = learner.validate(data, [trial])
        assert (alone.trial, alone.passes) == (outcome.trial, outcome.passes)
        np.testing.assert_allclose(alone.logits, outcome.logits, atol=1e-3)


def test_dropout_is_on_in_training_and_off_in_validation(task):
    learner = model_spec("gat").learner()
    data = learner.prepare(task, final_fold(task), {})

    def logits(**params):
        return learner.validate(data, [Trial({"epochs": 1, **params}, 0)])[0].logits

    still = {"learning_rate": 1e-20}
    np.testing.assert_allclose(logits(dropout=0.5, **still), logits(**still), atol=1e-6)
    assert np.abs(logits(dropout=0.5) - logits(dropout=1e-9)).max() > 1e-3


@pytest.mark.parametrize("name", ["stm_gnn", "logistic", "last_result"])
def test_an_inner_split_does_not_learn_from_the_labels_that_judge_it(task, name):
    spec, fold = model_spec(name), final_fold(task)
    last = fold.inner[-1].validate
    label = task.rows["label"].mask(task.rows.index.isin(last), 1 - task.rows["label"])
    flipped = task.changed(rows=task.rows.assign(label=label))
    trial = Trial({**spec.params, **({"epochs": 1} if name == "stm_gnn" else {})}, 0)
    learner = spec.learner()
    before, after = (
        learner.validate(learner.prepare(each, fold, {}), [trial])[0] for each in (task, flipped)
    )
    np.testing.assert_array_equal(before.logits, after.logits)
