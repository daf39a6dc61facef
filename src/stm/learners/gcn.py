"""Training the ward-stay GCN on propagation that is worked out once for each set of rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.features.ward_stay import FROM_NEIGHBOURS_LABELS
from stm.data.graphs.stay_graph import MAX_LINKS, stay_graph
from stm.data.targets.features import all_stay_features
from stm.data.targets.folds import Fold, Split
from stm.data.targets.stay.target import as_stay_task
from stm.data.targets.task import Task
from stm.errors import unknown
from stm.learners.class_weights import prior_log_odds
from stm.learners.learner import Trial
from stm.learners.network_files import load_network, save_network
from stm.learners.neural import Feed, NeuralLearner, Prepared
from stm.memory import release_memory
from stm.models.gcn import GCN, propagate
from stm.models.options import check_number
from stm.output import read_json, write_json
from stm.training.policy import Policy
from stm.training.trainer import Batches

PAPER_THRESHOLD = 0.9
MOST_APART = 300_000
"""Past this many stays the splits share one propagation, which costs time and saves memory."""


@dataclass(frozen=True)
class Options(Policy):
    """A GCN takes one step in an epoch, and so runs more of them and is judged less often."""

    validate_every = 10
    weight_decay: float = 0.005
    epochs: int = 400
    patience: int = 40
    links: str = "in_ward"
    max_links: int = MAX_LINKS
    own_features: bool | None = None
    hidden: int = 32
    layers: int = 2
    dropout: float = 0.0
    threshold: float | None = None

    def under(self, task: Task) -> "Options":
        """With the defaults that depend on the protocol. In hindsight they are the study's."""
        hindsight = as_stay_task(task.parts[-1]).hindsight
        return replace(
            self,
            own_features=not hindsight if self.own_features is None else self.own_features,
            threshold=PAPER_THRESHOLD if hindsight and self.threshold is None else self.threshold,
        )


class State(NamedTuple):
    """A trained GCN.

    Attributes:
        encoders: for the features that are `passed` along edges, and those that are `direct`.
        log_weight: the log of the positives' weight in the loss, relative to the negatives'.
    """

    model: GCN
    encoders: dict[str, Encoder]
    options: Options
    log_weight: float


class GCNLearner(NeuralLearner[State]):
    """Each split has its own trainer, and one batch."""

    uses_graph = True

    def policy(self, params: Mapping[str, Any]) -> Options:
        for name in sorted(params.keys() - asdict(Options())):
            raise unknown("parameter of a GCN", name, asdict(Options()))
        if params.get("threshold") is not None:
            check_number("threshold", params["threshold"], below=1, zero=False)
        return Options(**params)

    def view(self, task: Task, params: Mapping[str, Any]) -> object:
        options = self.policy(params)
        return task.view(stay_graph, options.links, options.max_links), task.view(
            all_stay_features, self.features
        )

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Prepared:
        seen = task.view(all_stay_features, self.features).iloc[
            task.rows["node"].to_numpy()[fold.train]
        ]
        from_labels, owners = seen.columns.isin(FROM_NEIGHBOURS_LABELS), task.owners[fold.train]
        parts = {"passed": seen.loc[:, ~from_labels], "direct": seen.loc[:, from_labels]}
        return Prepared(task, fold, {name: Encoder.fit(x, owners) for name, x in parts.items()}, {})

    def build(self, data: Prepared, trial: Trial) -> GCN:
        options = self.policy(trial.params).under(data.task)
        return GCN(**_architecture(data.encoders, options), root_weight=bool(options.own_features))

    def feeds(self, data: Any, trial: Trial, network: Any, splits: Sequence[Split]) -> list[Feed]:
        options = self.policy(trial.params)
        if (key := (options.links, options.layers, *splits)) not in data.cache:
            data.cache.clear()
            rows = [part for split in splits for part in (split.train, split.validate)]
            if len(data.fold.train) > MOST_APART:
                (every,) = self._batches(
                    data.task, data.encoders, options, [np.unique(np.hstack(rows))]
                )
                batches: Iterator[Batches] = repeat(every)
            else:
                batches = self._batches(data.task, data.encoders, options, rows)
            data.cache[key] = [([split], next(batches), next(batches)) for split in splits]
        return data.cache[key]

    def state_of(self, data: Prepared, trial: Trial, network: Any) -> State:
        prior = prior_log_odds(data.task, data.fold.train)["clinical"]
        return State(network, data.encoders, self.policy(trial.params).under(data.task), -prior)

    def predict(self, state: State, task: Task, rows: Ints) -> Floats:
        (batches,) = self._batches(task, state.encoders, state.options, [rows])
        return self.logits(state.model, batches, task)[rows] - state.log_weight

    def cutoff(self, state: State) -> float | None:
        chance = state.options.threshold
        return None if chance is None else math.log(chance / (1 - chance)) - state.log_weight

    def save(self, state: State, folder: Path) -> None:
        save_network(state.model, folder / "gcn.safetensors")
        encoders = {name: encoder.to_json() for name, encoder in state.encoders.items()}
        saved: dict[str, Any] = {"encoders": encoders, "options": asdict(state.options)}
        saved |= {"log_weight": state.log_weight, "root_weight": state.model.root_weight}
        write_json(saved, folder / "gcn.json")

    def load(self, folder: Path) -> State:
        saved = read_json(folder / "gcn.json")
        encoders = {name: Encoder.from_json(each) for name, each in saved["encoders"].items()}
        options = self.policy(saved["options"])
        shape = _architecture(encoders, options) | {"root_weight": saved.get("root_weight", False)}
        model = load_network(GCN, shape, folder / "gcn.safetensors")
        return State(model, encoders, options, float(saved["log_weight"]))

    def _batches(
        self, task: Task, encoders: dict[str, Encoder], options: Options, row_sets: Sequence[Ints]
    ) -> Iterator[Batches]:
        """Each holds only what its rows hear from, so no later stay changes even the rounding."""
        features = task.view(all_stay_features, self.features)
        graph = task.view(stay_graph, options.links, options.max_links)
        x = {name: torch.from_numpy(each.transform(features)) for name, each in encoders.items()}
        release_memory()
        edge_index = torch.from_numpy(graph.edge_index)

        def of(rows: Ints) -> Batches:
            nodes = torch.tensor(task.rows["node"].to_numpy()[rows])
            spread = propagate(x["passed"], edge_index, graph.directed, nodes, options.layers)
            inputs = spread.to(self.device), x["direct"][nodes].to(self.device)
            return Batches(
                [rows], lambda gcn: iter([(0, gcn.forward_propagated(*inputs)[:, None])])
            )

        return map(of, row_sets)


def _architecture(encoders: dict[str, Encoder], options: Options) -> dict[str, Any]:
    widths = {"in_channels": encoders["passed"], "direct_channels": encoders["direct"]}
    own = {name: getattr(options, name) for name in ("hidden", "layers", "dropout")}
    return own | {name: len(encoder.names) for name, encoder in widths.items()}
