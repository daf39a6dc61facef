"""STM-GNN, pretrained on simulated hospitals to correct the model of hidden carriage.

A few dozen positives cannot steer a whole network, so adapting is a ridge regression on top of the
pretrained log-odds. That is convex, takes milliseconds, and falls back to the network as it is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import NodeFeatures, encode_nodes, node_features
from stm.data.graphs.snapshot_graph import NODE_TYPES, snapshot_graph
from stm.data.targets.folds import Fold, Split
from stm.data.targets.task import Task
from stm.errors import InputError, unknown
from stm.learners import pretrained_weights
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.network import replay
from stm.learners.pretrained_weights import Pretrained
from stm.learners.ridge import OffsetRidge
from stm.memory import release_memory
from stm.models.stm_gnn import STMGNN
from stm.output import read_json, write_json
from stm.transmission.features import LOGIT

INPUTS = (
    *("occasion", "moves", "recent_results", "results", "result_details"),
    *("room", "ward", "roommates", "ward_carriers", "surfaces", "staff"),
    *("carriage", "route_shares", "fitted_rates", "levels"),
)
_INPUT_SCALE, _BLOCK = 0.4, 2048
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


class Reading(NamedTuple):
    """What a pretrained network made of each of a task's rows, which is the same in every fold.

    Attributes:
        inner: what it read, and what it read its output from.
        standing: whether the row is a first swab, or one after a negative, or after a positive.
        own: the features that it does not read.
    """

    logits: Floats
    inner: NDArray[np.float32]
    standing: Floats
    own: pd.DataFrame


@dataclass(frozen=True)
class _Reader:
    """Equal for any two that give the same reading, as the models of a run's folds do."""

    key: tuple[Any, ...]
    learner: "PretrainedLearner" = field(compare=False)
    pretrained: Pretrained = field(compare=False)

    def __call__(self, task: Task) -> Reading:
        return self.learner.read(self.pretrained, task)


@dataclass(frozen=True, eq=False)
class Part:
    """One node type's training rows. The design's first columns are the user's own.

    Attributes:
        of_swabs: whether the labels are those that the network was pretrained on.
    """

    rows: Ints
    encoder: Encoder
    centre: Floats
    design: NDArray[np.float32]
    logits: Floats
    labels: Floats
    counts: Floats
    of_swabs: bool
    _ridges: dict[Split | None, OffsetRidge] = field(default_factory=dict)

    def weights(self, split: Split | None, trials: Sequence[Trial]) -> Floats:
        """`[trials, columns]`, fitted on the split's training rows, or else on all."""
        if split not in self._ridges:
            counts = self.counts * (split is None or np.isin(self.rows, split.train))
            self._ridges[split] = OffsetRidge(self.design, self.logits, self.labels, counts)
        own, ridge = np.arange(len(self.centre)) < len(self.encoder.names), self._ridges[split]
        params = [USUAL | dict(trial.params) for trial in trials]
        spreads = np.array([np.where(own, p["own_columns"], p["movement"]) for p in params])
        return ridge.solve(ridge.widened(spreads, own | (not self.of_swabs)))


class PretrainedLearner(Learner[tuple[Fold, dict[str, Part]], Adapted]):
    """Args:
    network, weights: a class of the user's, and the file that `stm pretrain` wrote for it.
    """

    needs_labels: bool = False
    uses_graph = True
    levels = _LEVELS

    def __init__(
        self, device: str = "cpu", network: Any = None, weights: str | None = None
    ) -> None:
        super().__init__(device)
        self._network, self._file = network, weights

    @cached_property
    def _given(self) -> Pretrained:
        file = Path(self._file or pretrained_weights.PACKAGED)
        try:
            return self._weights(file)
        except Exception as error:  # safetensors has errors of its own.
            raise InputError(
                f"{file} does not hold pretrained weights for this network: {error}.\n"
                "Run stm pretrain again, and use the model.yaml that it writes."
            ) from error

    @property
    def _blocks(self) -> tuple[str, ...]:
        # It needs its own inputs. Any other blocks that are listed join the user's columns.
        return (*INPUTS, *(self.features or ("own_columns",)))

    def view(self, task: Task, params: Mapping[str, Any]) -> NodeFeatures:
        for name in [] if self._network else sorted(set(params) - set(USUAL)):
            raise unknown("parameter of stm_gnn_pretrained", name, USUAL)
        if task.settings.graph.kind == "stays":
            raise InputError("This model was pretrained on snapshots. Leave out graph.kind.")
        if task.settings.graph.staff:
            raise InputError(
                "A pretrained model takes contacts as features, and has no staff nodes. "
                "Leave out graph.staff, or use model=stm_gnn."
            )
        return task.view(node_features, self._blocks)

    def share(self, task: Task, params: Mapping[str, Any]) -> None:
        self._reading(self._given, task)
        task.forget(node_features, self._blocks)

    def feature_group(self, task: Task, feature: str) -> str:
        # Its inputs overlap so much that shuffling one alone would show nothing.
        return task.groups.get(feature, feature)

    def unfitted(self, params: Mapping[str, Any]) -> Adapted:
        return Adapted(self._given, {})

    def prepare(
        self, task: Task, fold: Fold, params: Mapping[str, Any]
    ) -> tuple[Fold, dict[str, Part]]:
        parts, label = {}, task.rows["label"].to_numpy()
        target, reading = task.settings.target, self._reading(self._given, task)
        of_swabs = target.unit == "swab" and not target.horizon_days
        for name, here in _by_node_type(task, fold.train).items():
            rows = fold.train[here]
            encoder = Encoder.fit(reading.own.iloc[rows], task.owners[rows])
            design = np.empty((len(rows), len(encoder.names) + reading.inner.shape[1] + 4), "f4")
            for block, values in self._design(encoder, reading, rows):
                design[block] = values
            centre = np.r_[design[:, :-1].mean(axis=0, dtype=np.float64), 0]
            design -= centre.astype(np.float32)
            outcomes = reading.logits[rows], label[rows], task.weights[rows]
            parts[name] = Part(rows, encoder, centre, design, *outcomes, of_swabs)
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
                    part.weights(split, trials).astype(np.float32),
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
            name: Head(part.encoder, part.centre, part.weights(None, [trial])[0])
            for name, part in data[1].items()
        }
        return Adapted(self._given, heads), 0

    def predict(self, state: Adapted, task: Task, rows: Ints) -> Floats:
        reading = self._reading(state.pretrained, task)
        out = reading.logits[rows]
        for name, here in _by_node_type(task, rows).items():
            if head := state.heads.get(name):
                for block, design in self._design(head.encoder, reading, rows[here]):
                    out[here[block]] += (design - head.centre) @ head.weights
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

    def read(self, pretrained: Pretrained, task: Task) -> Reading:
        features, graph = self.view(task, {}), task.view(snapshot_graph)
        release_memory()
        x = encode_nodes(features, dict.fromkeys(features, pretrained.encoder), len(graph.nodes))
        output, embedding = replay(
            pretrained.network, graph, x, np.arange(len(task.rows)), self.device
        )
        node = graph.node_of_row
        table = pd.concat(each[np.isin(each.index, node)] for each in features.values()).loc[node]
        logits, inner = self._outputs(pretrained, table, output, embedding)
        own = table.drop(columns=pretrained.encoder.columns, errors="ignore")
        return Reading(logits, inner, self._standing(table), own.reset_index(drop=True).copy())

    def _reading(self, pretrained: Pretrained, task: Task) -> Reading:
        key = type(pretrained.network), pretrained.checksum, self.features
        return task.view(_Reader(key, self, pretrained))

    def _design(
        self, encoder: Encoder, reading: Reading, rows: Ints
    ) -> Iterator[tuple[slice, Floats]]:
        """In blocks, since the whole in double precision would be most of the memory used."""
        own = encoder.transform(reading.own.iloc[rows])
        for block in (slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)):
            levels = np.c_[reading.standing[rows[block]], np.ones(len(rows[block]))]
            # Risk factors bear on becoming a carrier, and say little about one who is known to be.
            factors = own[block] * (1 - levels[:, [2]])
            yield block, np.hstack([factors, reading.inner[rows[block]], levels * self.levels])

    def _weights(self, path: Path) -> Pretrained:
        return Pretrained.load(path, self._network or STMGNN)

    def _outputs(
        self, pretrained: Pretrained, features: pd.DataFrame, output: Floats, embedding: Any
    ) -> tuple[Floats, NDArray[Any]]:
        kept = [not name.startswith(_OF_THE_HOSPITAL) for name in pretrained.encoder.names]
        inputs = pretrained.encoder.transform(features)[:, kept] * _INPUT_SCALE
        inner = np.hstack([inputs, embedding, _CORRECTION * output[:, None]], dtype=np.float32)
        return features[LOGIT].to_numpy(np.float64) + _TRUST * output, inner

    def _standing(self, features: pd.DataFrame) -> Floats:
        first, positive = features[["first_swab", "last_result_positive"]].to_numpy(np.float64).T
        return np.c_[first, (features["results_known"] > 0) * (1 - positive), positive]


def _by_node_type(task: Task, rows: Ints) -> dict[str, Ints]:
    """Positions in `rows`."""
    codes = task.node_types[rows]
    return {NODE_TYPES[code]: np.flatnonzero(codes == code) for code in np.unique(codes)}


def _reluctance(params: Mapping[str, Any]) -> float:
    """The total log loss that a choice must save. Without it, a few weeks' noise would choose."""
    return sum(np.log(max(params[name], 1e-3) / usual) ** 2 for name, usual in USUAL.items()) / 1.5
