"""The one policy, on an ordinary module, against torch's own optimiser and worked examples."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.errors import InputError
from stm.training.early_stopping import stop_early
from stm.training.policy import Policy
from stm.training.replicas import Replicas
from stm.training.trainer import Batches, SplitTargets, Trainer


def test_epochs_equal_adam_with_weights_offsets_clipping_and_a_schedule():
    torch.manual_seed(0)
    x, (label, weight, offset) = 20 * torch.randn(12, 3).double(), torch.rand(3, 12).double()
    module = nn.Sequential(nn.Linear(3, 4), nn.LayerNorm(4), nn.Linear(4, 1)).double()
    module[0].bias.requires_grad_(False)
    parts, held = [np.arange(4), np.arange(4, 8), np.arange(8, 12)], np.array([11, 8, 9])
    batches = Batches(parts, lambda network: enumerate(network(x[part]) for part in parts))
    split = SplitTargets(np.arange(8), weight[:8].numpy(), held, np.full(3, -2.0))
    replicas = Replicas([module], [Policy(0.1, 0.3)], schedule=lambda step: 1 / step)
    trainer = Trainer(replicas, label.numpy(), [split], batches, batches, offset.numpy())

    plain = copy.deepcopy(module)
    decayed = {"params": [plain[0].weight, plain[2].weight], "weight_decay": 0.3}
    optimiser = torch.optim.Adam(
        [decayed, {"params": [*plain[1].parameters(), plain[2].bias]}], 0.1
    )
    pace = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda done: 1 / (done + 1))
    for _ in range(3):
        for part in parts[:2]:
            optimiser.zero_grad()
            logits = plain(x[part])[:, 0] + offset[part]
            loss = cross_entropy(logits, label[part], weight[part], reduction="sum")
            (2 * loss / weight[:8].sum()).backward()
            nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
            optimiser.step()
            pace.step()
        torch.testing.assert_close(trainer.epoch(), plain(x[held]) + offset[held, None] - 2)


def scripted(logits, label):
    """A trainer whose one validation target gets these logits, one at each look."""
    one, series = np.arange(1), iter(logits)
    return Trainer(
        Replicas([nn.Linear(1, 1)], [Policy()]),
        np.array([label]),
        [SplitTargets(one, np.ones(1), one, np.zeros(1))],
        Batches([one], lambda network: enumerate([network(torch.ones(1, 1))])),
        Batches([one], lambda network: enumerate([torch.tensor([[float(next(series))]])])),
    )


def test_it_stops_by_the_pooled_loss_and_keeps_the_best_epoch():
    # Alone, the first would be best at epoch 2 and the second at epoch 4. Epoch 6 comes too late.
    trainers = [scripted([0, 3, 2, 0, 1, 9], 1.0), scripted([0, 0, -2, -3, -1, -9], 0.0)]
    logits, best, ran, curves = stop_early(trainers, Policy(patience=2))
    assert (logits.tolist(), best, ran) == ([[2, -2]], 3, 5)
    epoch, _, validation = np.array(curves[0]).T
    assert epoch.tolist() == [1, 2, 3, 4, 5]
    assert validation[[0, 2]] == pytest.approx([np.log(2), np.log1p(np.exp(-2))])


def test_a_policy_that_looks_less_often_still_looks_at_the_last_epoch():
    class Sparing(Policy):
        validate_every = 10

    logits, best, ran, _ = stop_early([scripted([1, 2, 3], 1.0)], Sparing(epochs=25))
    assert (logits, best, ran) == (3, 25, 25)


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"patience": 1.5}, {"weight_decay": "1e-3"}])
def test_an_unsound_policy_is_refused(wrong):
    with pytest.raises(InputError, match=f"model.{next(iter(wrong))}"):
        Policy(**wrong)
