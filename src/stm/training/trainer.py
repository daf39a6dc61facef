"""Epochs of weighted cross-entropy, for any network."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.arrays import Floats, Ints
from stm.training.replicas import Replicas


class SplitTargets(NamedTuple):
    """One split's targets, as positions among the labels.

    Attributes:
        train: those to learn from.
        weights: theirs in the loss.
        validate: those to be judged on.
        prior: added to their logits, to undo the weights.
        importance: theirs in the validation loss.
    """

    train: Ints
    weights: Floats
    validate: Ints
    prior: Floats
    importance: Floats | float = 1.0


class Batches(NamedTuple):
    """The data, in the parts on which one optimiser step is taken.

    Attributes:
        targets: for each batch, the position of each node's label, or -1.
        forward: runs a network over the batches, giving each one's number and its
            `[nodes, replicas]` logits. They go in order, unless every target is trained on.
    """

    targets: Sequence[Ints]
    forward: Callable[[Any], Iterator[tuple[int, Tensor]]]


class Trainer:
    """Holds every split's loss weights on the device, so that an epoch never waits for it.

    Args:
        replicas: what is trained, ordered by trial and then by split.
        label: for each target, 0, 1 or a chance in between.
        splits: the targets of each.
        batches: what to train on.
        validation: what to run after each epoch, in evaluation mode, for the validation targets.
            By default their logits are taken from the training pass, which is free, but right only
            for a network with no dropout and no batch norm.
        offset: for each target, a fixed number that is added to its logit, in training and in
            validation. The network then learns what is left.

    Attributes:
        loss: the mean loss of the last epoch's steps, `[trials, splits]`.

    Examples:
        >>> from stm.training.policy import Policy
        >>> x, every = torch.tensor([[-1.0], [1.0]]), np.arange(2)
        >>> trainer = Trainer(
        ...     Replicas([torch.nn.Linear(1, 1)], [Policy(learning_rate=0.5)]),
        ...     np.array([0.0, 1.0]),
        ...     [SplitTargets(every, np.ones(2), every, np.zeros(2))],
        ...     Batches([every], lambda network: enumerate([network(x)])),
        ... )
        >>> [trainer.epoch() for _ in range(20)][-1].sigmoid().round().tolist()
        [[0.0], [1.0]]
    """

    def __init__(
        self,
        replicas: Replicas,
        label: Floats,
        splits: Sequence[SplitTargets],
        batches: Batches,
        validation: Batches | None = None,
        offset: Floats | None = None,
    ) -> None:
        self.replicas, self.splits = replicas, len(splits)
        self._batches, self._validation = batches, validation
        tensor = replicas.weights.new_tensor
        weight, trains = (np.zeros((len(label) + 1, len(splits)), kind) for kind in (float, bool))
        for k, split in enumerate(splits):
            weight[split.train, k], trains[split.train, k] = split.weights, True
        moves = np.array([trains[targets].any(axis=0) for targets in batches.targets])
        # A step's loss is a mean over the average batch, so that weight decay means one thing.
        weight *= moves.sum(axis=0) / np.maximum(weight.sum(axis=0), 1e-9)
        label = np.nan_to_num(np.append(label, 0))
        shift = np.zeros_like(label) if offset is None else np.append(offset, 0)
        self._steps = [
            (
                tensor(label[targets]).view(-1, 1, 1),
                tensor(weight[targets]).unsqueeze(1),
                None if offset is None else tensor(shift[targets]).view(-1, 1, 1),
                tensor(moving).unsqueeze(1) if moving.any() else None,
            )
            for targets, moving in zip(batches.targets, moves, strict=True)
        ][: np.flatnonzero(moves.any(axis=1)).max() + 1]

        validate = np.concatenate([split.validate for split in splits])
        split_of = np.repeat(np.arange(len(splits)), [len(split.validate) for split in splits])
        judged = (validation or batches).targets
        starts, position = np.cumsum([0, *map(len, judged)]), np.zeros(len(label), np.int64)
        position[np.concatenate([validate[:0], *judged])] = np.arange(starts[-1])
        where = torch.from_numpy(np.stack([position[validate], split_of]))
        self._validate = where.to(replicas.weights.device).unbind()
        self._judged = int(np.searchsorted(starts, position[validate].max(initial=-1), "right"))
        prior = np.concatenate([split.prior for split in splits]) + shift[validate]
        self.label, self._prior = tensor(label[validate, None]), tensor(prior[:, None])
        importance = [np.broadcast_to(split.importance, len(split.validate)) for split in splits]
        self.importance = tensor(np.concatenate(importance)[:, None])
        self._step_counts = tensor(np.maximum(moves.sum(axis=0), 1))

    def epoch(self, validate: bool = True) -> Tensor:
        """One step for each batch. Returns log-odds, `[validation targets, trials]`, if asked."""
        network, outputs, totals = self.replicas.network, [], []
        running = self._batches.forward(network.train() if self._validation else network)
        for k, logits in islice(running, len(self._steps)):
            label, weight, offset, moves = self._steps[k]
            if k < self._judged:
                outputs.append(logits.detach())
            if moves is not None:
                logits = logits.unflatten(1, (-1, self.splits))
                logits = logits if offset is None else logits + offset
                losses = cross_entropy(logits, label.expand_as(logits), reduction="none")
                total = (losses * weight).sum(0)
                totals.append(total.detach())
                self.replicas.step(total.sum(), moves.repeat(logits.shape[1], 1))
        self.loss = torch.stack(totals).sum(0) / self._step_counts
        if not (validate and self._judged):
            return self._prior[:0]
        with torch.no_grad():
            if self._validation:
                running, outputs = self._validation.forward(network.eval()), []
            outputs += [logits for _, logits in islice(running, self._judged - len(outputs))]
        node, split = self._validate
        return torch.cat(outputs).unflatten(1, (-1, self.splits))[node, :, split] + self._prior

    def epochs(self) -> Iterator[Tensor]:
        """`epoch`, over and over. Each result holds until the next is asked for."""
        # Other networks than our stacks may wait for the host, which cannot be recorded.
        stackable = getattr(self.replicas.network, "stackable", False)
        if not (self.replicas.weights.is_cuda and stackable):
            while True:
                yield self.epoch()
        # A GPU spends an epoch waiting for thousands of tiny launches, so they are recorded once
        # and replayed. Recording needs a stream of its own, on which the work has run before.
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            logits = self.epoch()
        torch.cuda.synchronize()
        yield logits
        with torch.cuda.graph(graph, stream=stream):
            logits = self.epoch()
        while True:
            graph.replay()
            yield logits
