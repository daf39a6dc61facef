"""When training stops, and which epoch is kept."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.arrays import Floats, Ints
from stm.training.policy import Policy
from stm.training.trainer import Trainer

MIN_IMPROVEMENT = 1e-4

Point = tuple[int, float, float]
"""An epoch, the training loss in it, and the validation loss after it."""


def stop_early(
    trainers: Sequence[Trainer], policy: Policy
) -> tuple[Floats, Ints, Ints, list[list[Point]]]:
    """Train each trial until its pooled log loss has not improved for `patience` epochs.

    One week often holds no positive, so a split's own loss is no guide to when to stop.

    Args:
        trainers: they hold the same trials, and between them all the splits.
        policy: gives `epochs`, `patience` and `validate_every`.

    Returns:
        For each trial, its best epoch's validation log-odds, that epoch, the epochs run, and its
        curve.
    """
    label = torch.cat([trainer.label for trainer in trainers])
    share = torch.cat([trainer.importance for trainer in trainers])
    share = share / share.sum()
    trials = len(trainers[0].replicas.weights) // trainers[0].splits
    best, best_loss = np.zeros((trials, len(label))), np.full(trials, np.inf)
    best_epoch, ran = np.ones(trials, np.int64), np.zeros(trials, np.int64)
    held, running = np.arange(trials), np.ones(trials, bool)
    curves: list[list[Point]] = [[] for _ in range(trials)]
    series = [trainer.epochs() for trainer in trainers]
    for epoch in range(1, policy.epochs + 1):
        if epoch % policy.validate_every and epoch < policy.epochs:
            for trainer in trainers:
                trainer.epoch(validate=False)
            continue
        logits = torch.cat([next(each) for each in series])
        losses = cross_entropy(logits, label.expand_as(logits), reduction="none")
        trained = torch.cat([trainer.loss for trainer in trainers], dim=1).mean(1)
        trained, loss = torch.stack([trained, (losses * share).sum(0)]).cpu().numpy()
        for k in np.flatnonzero(running):
            curves[held[k]].append((epoch, float(trained[k]), float(loss[k])))
        better = running & (loss < best_loss[held] - MIN_IMPROVEMENT)
        improved = held[better]
        best[improved] = logits.t().cpu().numpy()[better]
        best_loss[improved], best_epoch[improved] = loss[better], epoch
        ran[held[running]] = epoch
        running &= epoch - best_epoch[held] < policy.patience
        if not running.any():
            break
        # A recorded epoch has fixed shapes, and on a GPU stopped replicas cost next to nothing.
        if not running.all() and not logits.is_cuda:
            for each in trainers:
                each.replicas.keep(torch.from_numpy(np.flatnonzero(running.repeat(each.splits))))
            held, running = held[running], running[running]
    return best, best_epoch, ran, curves
