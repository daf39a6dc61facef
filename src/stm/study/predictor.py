"""A fitted model, with all that it needs to give risks."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from stm.arrays import Floats, Ints
from stm.data.targets.task import Task
from stm.learners.class_weights import for_rows
from stm.learners.learner import Learner
from stm.learners.spec import ModelSpec
from stm.settings import Settings
from stm.study.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Member:
    """A learner's state, which is None if its training rows had only one class.

    Attributes:
        priors: log-odds by node type, which stand in for all but the types in `learnt`.
        weight: its share of a blend's log-odds.
    """

    spec: ModelSpec
    learner: Learner[Any, Any]
    state: Any
    priors: dict[str, float]
    learnt: tuple[str, ...]
    weight: float = 1.0

    def logits(self, task: Task, rows: Ints) -> Floats:
        logits = for_rows(task, self.priors, rows).copy()
        learnt = task.rows["node_type"].iloc[rows].isin(self.learnt).to_numpy()
        if self.state is not None and learnt.any():
            logits[learnt] = self.learner.predict(self.state, task, rows[learnt])
        return logits


@dataclass(frozen=True, eq=False)
class Predictor:
    """Attributes:
    members: the model, and then any that it is blended with.
    training: what the training data were like; see `stm.study.drift`.
    """

    name: str
    members: tuple[Member, ...]
    calibration: Calibration
    settings: Settings
    training: dict[str, Any] = field(default_factory=dict)

    def risks(self, task: Task, rows: Ints) -> Floats:
        return self.calibration.risk(self.logits(task, rows))

    def logits(self, task: Task, rows: Ints) -> Floats:
        first, *others = self.members
        logits = own = first.logits(task, rows)
        for member in others:
            learnt = task.rows["node_type"].iloc[rows].isin(member.learnt).to_numpy()
            logits = logits + member.weight * np.where(learnt, member.logits(task, rows) - own, 0)
        return logits
