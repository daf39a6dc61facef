"""What all learners of networks share, so that they differ only in the network and its input."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.targets.folds import Fold, Split
from stm.data.targets.task import Task
from stm.learners.class_weights import balancing_weights, for_rows, prior_log_odds
from stm.learners.learner import Learner, State, Trial, Validation
from stm.training.early_stopping import stop_early
from stm.training.policy import Policy
from stm.training.repeatable import repeatable, seeded
from stm.training.replicas import Replicas
from stm.training.trainer import Batches, SplitTargets, Trainer

TRAINING = asdict(Policy())
"""The parameters that steer training, with their defaults. The others go to the network."""

Feed = tuple[Sequence[Split], Batches, Batches | None]
"""The splits that one trainer fits, with its `batches` and its `validation`."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """A fold, its scaling, and the tensors that its fits share."""

    task: Task
    fold: Fold
    encoders: dict[str, Encoder]
    cache: dict[Any, Any]


class NeuralLearner(Learner[Any, State]):
    """Tunes and fits with `stm.training`. `prepare` returns a `Prepared`."""

    @abstractmethod
    def build(self, data: Any, trial: Trial) -> Any:
        """The network, with random weights."""

    @abstractmethod
    def feeds(self, data: Any, trial: Trial, network: Any, splits: Sequence[Split]) -> list[Feed]:
        """How such a network is given the targets of `splits`, in their order."""

    @abstractmethod
    def state_of(self, data: Any, trial: Trial, network: Any) -> State:
        """What is kept of a trained network."""

    def policy(self, params: Mapping[str, Any]) -> Policy:
        return Policy(**{name: params[name] for name in TRAINING if name in params})

    def groups(self, data: Any, trials: Sequence[Trial]) -> Iterable[list[int]]:
        """The trials that train side by side."""
        return ([k] for k in range(len(trials)))

    def count_snapshots(self, task: Task, rows: Ints) -> int:
        """How many graphs hold these rows."""
        return 1

    def validate(self, data: Any, trials: Sequence[Trial]) -> list[Validation]:
        splits, outcomes = data.fold.inner, {}
        snapshots = sum(self.count_snapshots(data.task, split.train) for split in splits)
        for group in self.groups(data, trials):
            members = [trials[k] for k in group]
            # The run's seed, and not a trial's, so that dropout is the same in any group.
            with repeatable(self.device, data.task.settings.seed):
                policy = self.policy(members[0].params)
                ended = stop_early(self.trainers(data, members, splits), policy)
            for k, logits, best, ran, curve in zip(group, *ended, strict=True):
                refit = trials[k].but(epochs=int(best))
                outcomes[k] = Validation(logits, refit, snapshots * int(ran), curve=curve)
        return [outcomes[k] for k in range(len(trials))]

    def fit(self, data: Any, trial: Trial) -> tuple[State, int]:
        train, epochs = data.fold.train, self.policy(trial.params).epochs
        with repeatable(self.device, data.task.settings.seed):
            (trainer,) = self.trainers(data, [trial], [Split(train, train[:0])])
            self.losses = [float(trainer.loss) for _ in islice(trainer.epochs(), epochs)]
            state = self.state_of(data, trial, trainer.replicas.network.cpu().eval())
        return state, epochs * self.count_snapshots(data.task, train)

    def initial(self, data: Any, trial: Trial) -> Any:
        with seeded(trial.seed):
            return self.build(data, trial)

    def trainers(
        self, data: Any, trials: Sequence[Trial], splits: Sequence[Split]
    ) -> list[Trainer]:
        """Between them, a replica for each trial and split."""
        label = data.task.rows["label"].to_numpy()
        networks, trainers = [self.initial(data, trial) for trial in trials], []
        for own, batches, validation in self.feeds(data, trials[0], networks[0], splits):
            policies = [self.policy(trial.params) for trial in trials for _ in own]
            replicas = Replicas([each for each in networks for _ in own], policies, self.device)
            targets = [_targets(data.task, split) for split in own]
            trainers.append(Trainer(replicas, label, targets, batches, validation))
        return trainers

    def logits(self, network: Any, batches: Batches, task: Task) -> Floats:
        """For each of the task's rows that is in `batches`."""
        network, logits = copy.deepcopy(network).to(self.device), np.zeros(len(task.rows) + 1)
        with repeatable(self.device), torch.no_grad():
            for k, out in batches.forward(network.eval()):
                logits[batches.targets[k]] = out[:, 0].cpu().numpy()
        return logits


def _targets(task: Task, split: Split) -> SplitTargets:
    prior = for_rows(task, prior_log_odds(task, split.train), split.validate)
    weights = balancing_weights(task, split.train)
    return SplitTargets(split.train, weights, split.validate, prior, task.weights[split.validate])
