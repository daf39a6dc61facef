"""Training replicas over windows, with early stopping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.arrays import Floats, Ints
from stm.learners.replicas import Replicas
from stm.models.waves import Window

MIN_IMPROVEMENT = 1e-4


class Lesson(NamedTuple):
    """One split, as nodes: what to learn from, and what to be judged on."""

    train: Ints
    weights: Floats
    validate: Ints
    offsets: Floats
    """Added to the validation nodes' outputs, to undo the weights."""


@dataclass(frozen=True)
class _Part:
    window: Window
    label: Tensor
    weight: Tensor
    moves: Tensor | None
    validate: tuple[Tensor, Tensor]


class Course:
    """Windows, with every split's loss weights on the device, so an epoch never waits for it.

    Replicas are ordered by trial, then by split.
    """

    def __init__(self, windows: Sequence[Window], label: Floats, lessons: Sequence[Lesson]) -> None:
        like = windows[0].waves[0].vacant
        self._nodes, self._splits = len(label), len(lessons)
        weight = np.zeros((len(label), len(lessons)))
        for split, lesson in enumerate(lessons):
            weight[lesson.train, split] = lesson.weights
        moves = np.array([weight[window.nodes].any(axis=0) for window in windows])
        # A step's loss is a mean over the average window, so that weight decay means one thing.
        weight *= moves.sum(axis=0) / np.maximum(weight.sum(axis=0), 1e-9)

        validate = np.concatenate([lesson.validate for lesson in lessons])
        split_of = np.repeat(np.arange(len(lessons)), [len(lesson.validate) for lesson in lessons])
        position = np.argsort(np.concatenate([window.nodes for window in windows]))[validate]
        order = np.argsort(position, kind="stable")
        self._unsort = np.argsort(order)
        self._label = like.new_tensor(label[validate][order]).unsqueeze(1)
        offsets = np.concatenate([lesson.offsets for lesson in lessons])
        self._offset = like.new_tensor(offsets[order]).unsqueeze(1)

        self._parts, start = [], 0
        for window, moving in zip(windows, moves, strict=True):
            stop = start + len(window.nodes)
            here = order[slice(*np.searchsorted(position[order], (start, stop)))]
            self._parts.append(
                _Part(
                    window,
                    like.new_tensor(np.nan_to_num(label[window.nodes])).view(-1, 1, 1),
                    like.new_tensor(weight[window.nodes]).unsqueeze(1),
                    like.new_tensor(moving).unsqueeze(1) if moving.any() else None,
                    (
                        window.order.new_tensor(position[here] - start),
                        window.order.new_tensor(split_of[here]),
                    ),
                )
            )
            start = stop

    def epoch(self, replicas: Replicas) -> Tensor:
        """One step for each window. Returns the `[validation nodes, trials]` log-odds."""
        tape, judged = replicas.network.tape(self._nodes), []
        for part in self._parts:
            with torch.set_grad_enabled(part.moves is not None):
                logits = replicas.network.unroll(part.window, tape).unflatten(1, (-1, self._splits))
                judged.append(logits.detach()[part.validate[0], :, part.validate[1]])
                if part.moves is not None:
                    losses = cross_entropy(logits, part.label.expand_as(logits), reduction="none")
                    replicas.step(
                        (losses * part.weight).sum(), part.moves.repeat(logits.shape[1], 1)
                    )
        return torch.cat(judged) + self._offset

    def epochs(self, replicas: Replicas) -> Iterator[Tensor]:
        """`epoch`, over and over. Each result holds until the next is asked for."""
        if not replicas.weights.is_cuda:
            while True:
                yield self.epoch(replicas)
        # A GPU spends an epoch waiting for thousands of tiny launches, so they are recorded once
        # and replayed. Recording needs a stream of its own, on which the work has run before.
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            logits = self.epoch(replicas)
        torch.cuda.synchronize()
        yield logits
        with torch.cuda.graph(graph, stream=stream):
            logits = self.epoch(replicas)
        while True:
            graph.replay()
            yield logits

    def run(self, replicas: Replicas, epochs: int, patience: int) -> tuple[Floats, Ints, Ints]:
        """Train each trial until its pooled log loss has not improved for `patience` epochs.

        One week often holds no positive, so a split's own loss is no guide to when to stop.

        Returns:
            For each trial, its best epoch's validation log-odds, that epoch, and the epochs run.
        """
        trials = len(replicas.weights) // self._splits
        best = np.zeros((trials, len(self._label)))
        best_loss = np.full(trials, np.inf)
        best_epoch, ran = np.ones(trials, np.int64), np.zeros(trials, np.int64)
        held, running = np.arange(trials), np.ones(trials, bool)
        for epoch, logits in enumerate(islice(self.epochs(replicas), epochs), 1):
            losses = cross_entropy(logits, self._label.expand_as(logits), reduction="none")
            loss = losses.mean(0).cpu().numpy()
            better = running & (loss < best_loss[held] - MIN_IMPROVEMENT)
            improved = held[better]
            best[improved] = logits.t().cpu().numpy()[better]
            best_loss[improved], best_epoch[improved] = loss[better], epoch
            ran[held[running]] = epoch
            running &= epoch - best_epoch[held] < patience
            if not running.any():
                break
            # A recorded epoch has fixed shapes, and on a GPU stopped replicas cost next to nothing.
            if not running.all() and not logits.is_cuda:
                replicas.keep(torch.from_numpy(np.flatnonzero(running.repeat(self._splits))))
                held, running = held[running], running[running]
        return best[:, self._unsort], best_epoch, ran
