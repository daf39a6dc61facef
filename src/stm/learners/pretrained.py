"""STM-GNN, pretrained on simulated hospitals to correct the model of hidden carriage.

A few dozen positives cannot steer a whole network, so adapting is a ridge regression on top of the
pretrained log-odds. That is convex, takes milliseconds, and falls back to the network as it is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import NodeFeatures, encode_nodes, node_features
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.errors import InputError, unknown
from stm.learners import pretrained_weights
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.network import nodes_through, replay
from stm.learners.pretrained_weights import Pretrained
from stm.learners.ridge import OffsetRidge
from stm.output import read_json, write_json
from stm.transmission.features import LOGIT

INPUTS = (
    *("occasion", "moves", "recent_results", "results", "result_details"),
    *("room", "ward", "roommates", "ward_carriers", "surfaces", "staff"),
    *("carriage", "route_shares", "fitted_rates", "levels"),
)
_INPUT_SCALE = 0.4
USUAL = {"own_columns": 0.2, "movement": 0.03}
"""The prior spreads, in log-odds, of the weights of the user's columns and of changes to the
output layer. The inner folds must earn any other values; see `_reluctance`."""
_LEVELS, _CORRECTION = 2.0, 7.0
"""How much further than any other weight the level of a class of subjects may move, and the weight
of the network's correction."""
_TRUST = 0.6
"""The share of that correction which is taken before any fitting. No cohort is just like the
simulated ones, and all of it did worse than this on cohorts of other kinds."""
_OF_THE_HOSPITAL = ("rate_", "doubt_", "level_", "share_like")
"""These inputs drift with the date, so a weight fitted to one would extend a trend."""


@dataclass(frozen=True, eq=False)
class Head:
    """One node type's change to the log-odds: `(design - centre) @ weights`."""

    encoder: Encoder
    centre: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class Adapted:
    pretrained: Pretrained
    heads: dict[str, Head]


@dataclass(frozen=True, eq=False)
class Part:
    """One node type's training rows. The design's first columns are the user's own.

    Attributes:
        of_swabs: whether the labels are those that the network was pretrained on.
    """

    rows: Ints
    encoder: Encoder
    centre: Floats
    design: Floats
    logits: Floats
    labels: Floats
    of_swabs: bool

    def weights(self, rows: Ints, trials: Sequence[Trial]) -> Floats:
        """`[trials, columns]`, fitted on those of `rows` that are of this node type."""
        own, train = np.arange(len(self.centre)) < len(self.encoder.names), np.isin(self.rows, rows)
        params = [USUAL | dict(trial.params) for trial in trials]
        spreads = np.array([np.where(own, p["own_columns"], p["movement"]) for p in params])
        ridge = OffsetRidge(self.design[train], self.logits[train], self.labels[train])
        return ridge.solve(ridge.widened(spreads, own | (not self.of_swabs)))


class PretrainedLearner(Learner[tuple[Fold, dict[str, Part]], Adapted]):
    needs_labels: bool = False
    uses_graph = True
    levels = _LEVELS

    @cached_property
    def _packaged(self) -> Pretrained:
        return Pretrained.load(pretrained_weights.PACKAGED)

    def view(self, task: Task, params: Mapping[str, Any]) -> NodeFeatures:
        for name in sorted(set(params) - set(USUAL)):
            raise unknown("parameter of stm_gnn_pretrained", name, USUAL)
        if task.settings.graph.kind == "stays":
            raise InputError(
                "stm_gnn_pretrained was pretrained on snapshots. Leave out graph.kind."
            )
        if task.settings.graph.staff:
            raise InputError(
                "stm_gnn_pretrained takes contacts as features, and has no staff nodes. "
                "Leave out graph.staff, or use model=stm_gnn."
            )
        # It needs its own inputs. Any other blocks that are listed join the user's columns.
        return task.view(node_features, (*INPUTS, *(self.features or ("own_columns",))))

    def feature_group(self, task: Task, feature: str) -> str:
        # Its inputs overlap so much that shuffling one alone would show nothing.
        return task.groups.get(feature, feature)

    def unfitted(self, params: Mapping[str, Any]) -> Adapted:
        return Adapted(self._packaged, {})

    def prepare(
        self, task: Task, fold: Fold, params: Mapping[str, Any]
    ) -> tuple[Fold, dict[str, Part]]:
        parts, label = {}, task.rows["label"].to_numpy()
        of_swabs = task.settings.target.unit == "swab"
        for name, (here, features, logits, inner) in self._read(
            self._packaged, task, fold.train
        ).items():
            rows, own = (
                fold.train[here],
                features.drop(columns=self._packaged.encoder.columns, errors="ignore"),
            )
            encoder = Encoder.fit(own, task.owners[rows])
            design = self._design(encoder, features, inner)
            centre = np.r_[design[:, :-1].mean(axis=0), 0]
            design -= centre
            parts[name] = Part(rows, encoder, centre, design, logits, label[rows], of_swabs)
        return fold, parts

    def validate(
        self, data: tuple[Fold, dict[str, Part]], trials: Sequence[Trial]
    ) -> list[Validation]:
        fold, parts = data
        logits = [np.zeros((len(trials), len(split.validate))) for split in fold.inner]
        for split, out in zip(fold.inner, logits, strict=True):
            for part in parts.values():
                held, weights = (
                    np.isin(part.rows, split.validate),
                    part.weights(split.train, trials),
                )
                out[:, np.isin(split.validate, part.rows)] = (
                    part.logits[held] + weights @ part.design[held].T
                )
        return [
            Validation(pooled, trial, penalty=_reluctance(USUAL | dict(trial.params)))
            for pooled, trial in zip(np.hstack(logits), trials, strict=True)
        ]

    def fit(self, data: tuple[Fold, dict[str, Part]], trial: Trial) -> tuple[Adapted, int]:
        heads = {
            name: Head(part.encoder, part.centre, part.weights(part.rows, [trial])[0])
            for name, part in data[1].items()
        }
        return Adapted(self._packaged, heads), 0

    def predict(self, state: Adapted, task: Task, rows: Ints) -> Floats:
        out = np.zeros(len(rows))
        for name, (here, features, logits, inner) in self._read(
            state.pretrained, task, rows
        ).items():
            out[here] = logits
            if head := state.heads.get(name):
                out[here] += (
                    self._design(head.encoder, features, inner) - head.centre
                ) @ head.weights
        return out

    def save(self, state: Adapted, folder: Path) -> None:
        # With its own copy of the weights, a saved model outlives a release that changes them.
        state.pretrained.save(folder / "weights.safetensors")
        heads = {
            name: {
                "encoder": head.encoder.to_json(),
                "centre": head.centre.tolist(),
                "weights": head.weights.tolist(),
            }
            for name, head in state.heads.items()
        }
        write_json(heads, folder / "heads.json")

    def load(self, folder: Path) -> Adapted:
        heads = {
            name: Head(
                Encoder.from_json(head["encoder"]),
                np.array(head["centre"]),
                np.array(head["weights"]),
            )
            for name, head in read_json(folder / "heads.json").items()
        }
        return Adapted(self._weights(folder / "weights.safetensors"), heads)

    def _read(
        self, pretrained: Pretrained, task: Task, rows: Ints
    ) -> dict[str, tuple[NDArray[np.bool_], pd.DataFrame, Floats, NDArray[Any]]]:
        """By node type: which of `rows` are of it, their features, their pretrained log-odds, and
        what the network read and made of them."""
        features, graph = self.view(task, {}), task.view(snapshot_graph)
        x = encode_nodes(
            features, dict.fromkeys(features, pretrained.encoder), nodes_through(graph, rows)
        )
        logits, embedding = replay(pretrained.network, graph, x, rows, self.device)
        found = {}
        for name, table in features.items():
            here = (task.rows["node_type"].iloc[rows] == name).to_numpy()
            if here.any():
                own = table.loc[graph.node_of_row[rows[here]]]
                found[name] = (
                    here,
                    own,
                    *self._outputs(pretrained, own, logits[here], embedding[here]),
                )
        return found

    def _design(self, encoder: Encoder, features: pd.DataFrame, inner: NDArray[Any]) -> Floats:
        levels = np.c_[self._standing(features), np.ones(len(inner))]
        # Risk factors bear on becoming a carrier, and say little about one who is known to be.
        return np.c_[
            encoder.transform(features) * (1 - levels[:, [2]]), inner, levels * self.levels
        ]

    def _weights(self, path: Path) -> Pretrained:
        return Pretrained.load(path)

    def _outputs(
        self, pretrained: Pretrained, features: pd.DataFrame, output: Floats, embedding: Any
    ) -> tuple[Floats, NDArray[Any]]:
        kept = [not name.startswith(_OF_THE_HOSPITAL) for name in pretrained.encoder.names]
        inputs = pretrained.encoder.transform(features)[:, kept] * _INPUT_SCALE
        inner = np.hstack([inputs, embedding, _CORRECTION * output[:, None]], dtype=np.float32)
        return features[LOGIT].to_numpy(np.float64) + _TRUST * output, inner

    def _standing(self, features: pd.DataFrame) -> Floats:
        """Whether it is a first swab, or one after a negative, or after a positive."""
        first, positive = features[["first_swab", "last_result_positive"]].to_numpy(np.float64).T
        return np.c_[first, (features["results_known"] > 0) * (1 - positive), positive]


def _reluctance(params: Mapping[str, Any]) -> float:
    """The total log loss that a choice must save. Without it, a few weeks' noise would choose."""
    return sum(np.log(max(params[name], 1e-3) / usual) ** 2 for name, usual in USUAL.items()) / 1.5
