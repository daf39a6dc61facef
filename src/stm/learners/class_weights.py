"""The loss weights that balance the classes within each node type."""

import numpy as np

from stm.arrays import Floats, Ints
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.data.targets.task import Task

_TYPES = NODE_TYPES[:2]


def log_odds(labels: Floats, weights: Floats) -> float:
    """Of a positive, smoothed so that it is finite for one class or none."""
    positive = (labels * weights).sum()
    return float(np.log((positive + 0.5) / (weights.sum() - positive + 0.5)))


def log_odds_of(task: Task, rows: Ints) -> float:
    return log_odds(task.rows["label"].to_numpy()[rows], task.weights[rows])


def prior_log_odds(task: Task, train: Ints) -> dict[str, float]:
    """For each node type. Adding them to a balanced model's output undoes the weights."""
    codes, priors = task.node_types[train], dict.fromkeys(_TYPES, log_odds_of(task, train))
    return priors | {_TYPES[k]: log_odds_of(task, train[codes == k]) for k in np.unique(codes)}


def for_rows(task: Task, by_type: dict[str, float], rows: Ints) -> Floats:
    return np.array([by_type.get(name, np.nan) for name in _TYPES])[task.node_types[rows]]


def balancing_weights(task: Task, train: Ints) -> Floats:
    """Each class carries half of its node type's weight."""
    prior = for_rows(task, prior_log_odds(task, train), train)
    sign = np.where(task.rows["label"].to_numpy()[train] == 1, -1, 1)
    return task.weights[train] * (1 + np.exp(sign * prior)) / 2
