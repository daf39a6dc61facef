"""Training the ward-stay GCN on propagation that is worked out once for each set of rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder
from stm.data.features.ward_stay import FROM_NEIGHBOURS_LABELS
from stm.data.graphs.stay_graph import MAX_LINKS, StayGraph, stay_graph
from stm.data.targets.features import all_stay_features
from stm.data.targets.folds import Fold
from stm.data.targets.stay.target import as_stay_task
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.learner import Learner, Trial, Validation
from stm.learners.network_files import load_network
from stm.models.gcn import GCN, Propagation, propagate
from stm.output import read_json, write_json

PAPER_THRESHOLD = 0.9
CHECK_EVERY = 10
"""Epochs between looks at the validation rows, which is when the host waits for the device."""


@dataclass(frozen=True)
class Options:
    links: str = "in_ward"
    max_links: int = MAX_LINKS
    own_features: bool | None = None
    hidden: int = 32
    epochs: int = 400
    patience: int = 40
    learning_rate: float = 0.01
    weight_decay: float = 0.005
    threshold: float | None = None

    def under(self, task: Task) -> "Options":
        """With the defaults that depend on the protocol. In hindsight they are the study's."""
        hindsight = as_stay_task(task).hindsight
        return replace(
            self,
            own_features=not hindsight if self.own_features is None else self.own_features,
            threshold=PAPER_THRESHOLD if hindsight and self.threshold is None else self.threshold,
        )

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> "Options":
        try:
            options = cls(**params)
            sound = min(options.hidden, options.epochs, options.patience, options.learning_rate) > 0
            sound &= options.weight_decay >= 0 and (
                options.threshold is None or 0 < options.threshold < 1
            )
        except TypeError as error:
            raise InputError(f"These are not settings of a GCN: {error}.") from error
        if not sound:
            raise InputError(
                "A GCN's hidden, epochs, patience and learning_rate must be above 0, its "
                "weight_decay 0 or more, and its threshold between 0 and 1, or null."
            )
        return options


@dataclass(frozen=True)
class Encoders:
    """For the features that are passed along edges, and for those that join at the output."""

    passed: Encoder
    direct: Encoder


@dataclass(frozen=True)
class Batch:
    graph: Propagation
    direct: Tensor
    label: Tensor


@dataclass(frozen=True)
class Data:
    task: Task
    fold: Fold
    encoders: Encoders


@dataclass(frozen=True)
class State:
    """`log_weight` is the log of the positives' weight in the loss."""

    model: GCN
    encoders: Encoders
    options: Options
    log_weight: float


class GCNLearner(Learner[Data, State]):
    uses_graph = True

    def view(self, task: Task, params: Mapping[str, Any]) -> object:
        return _graph(task, Options.of(params)), task.view(all_stay_features)

    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Data:
        seen = task.view(all_stay_features).iloc[task.rows["node"].to_numpy()[fold.train]]
        from_labels = seen.columns.isin(FROM_NEIGHBOURS_LABELS)
        parts = seen.loc[:, ~from_labels], seen.loc[:, from_labels]
        return Data(task, fold, Encoders(*(Encoder.fit(x, task.owners[fold.train]) for x in parts)))

    def validate(self, data: Data, trials: Sequence[Trial]) -> list[Validation]:
        """Trains the inner splits side by side, and keeps the epoch with the best pooled loss."""
        batches: dict[str, list[Batch]] = {}
        rows = [part for split in data.fold.inner for part in (split.train, split.validate)]
        validations = []
        for trial in trials:
            options = Options.of(trial.params).under(data.task)
            if options.links not in batches:
                batches[options.links] = self._batches(data.task, data.encoders, options, rows)
            train, held = batches[options.links][::2], batches[options.links][1::2]
            fits = [_Fit(batch, options, trial.seed) for batch in train]
            epochs, logits, trained = _stop_early(fits, held, options)
            tuned = Trial({**trial.params, "epochs": epochs}, trial.seed)
            validations.append(Validation(logits, tuned, trained * len(fits)))
        return validations

    def fit(self, data: Data, trial: Trial) -> tuple[State, int]:
        options = Options.of(trial.params).under(data.task)
        (batch,) = self._batches(data.task, data.encoders, options, [data.fold.train])
        fit = _Fit(batch, options, trial.seed)
        fit.train(options.epochs)
        return State(fit.model.cpu(), data.encoders, options, fit.log_weight), options.epochs

    def predict(self, state: State, task: Task, rows: Ints) -> Floats:
        (batch,) = self._batches(task, state.encoders, state.options, [rows])
        with torch.no_grad():
            raw = state.model.to(self.device).forward_propagated(batch.graph, batch.direct)
        return raw.double().cpu().numpy() - state.log_weight

    def cutoff(self, state: State) -> float | None:
        threshold = state.options.threshold
        return (
            None if threshold is None else math.log(threshold / (1 - threshold)) - state.log_weight
        )

    def save(self, state: State, folder: Path) -> None:
        save_file(
            {name: value.cpu() for name, value in state.model.state_dict().items()},
            folder / "gcn.safetensors",
        )
        saved = {"encoders": asdict(state.encoders), "options": asdict(state.options)}
        write_json(
            {**saved, "log_weight": state.log_weight, "root_weight": state.model.root_weight},
            folder / "gcn.json",
        )

    def load(self, folder: Path) -> State:
        try:
            saved = read_json(folder / "gcn.json")
            encoders = Encoders(
                *(Encoder.from_json(saved["encoders"][part]) for part in ("passed", "direct"))
            )
            shape = {
                "in_channels": len(encoders.passed.names),
                "hidden": saved["options"]["hidden"],
                "direct_channels": len(encoders.direct.names),
                "root_weight": saved.get("root_weight", False),
            }
            model = load_network(GCN, shape, folder / "gcn.safetensors")
            return State(model, encoders, Options.of(saved["options"]), float(saved["log_weight"]))
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise InputError(f"The GCN in {folder} is damaged or incomplete: {error}") from error

    def _batches(
        self, task: Task, encoders: Encoders, options: Options, row_sets: Sequence[Ints]
    ) -> list[Batch]:
        """Each holds only what its rows hear from, so no later stay changes even the rounding."""
        features, graph = task.view(all_stay_features), _graph(task, options)
        x, direct = (
            torch.from_numpy(e.transform(features)) for e in (encoders.passed, encoders.direct)
        )
        batches = []
        for rows in row_sets:
            nodes = torch.tensor(task.rows["node"].to_numpy()[rows])
            spread = propagate(x, torch.from_numpy(graph.edge_index), graph.directed, nodes)
            label = torch.tensor(
                task.rows["label"].to_numpy()[rows], dtype=x.dtype, device=self.device
            )
            batches.append(Batch(spread.to(self.device), direct[nodes].to(self.device), label))
        return batches


def _graph(task: Task, options: Options) -> StayGraph:
    return task.view(stay_graph, options.links, options.max_links)


class _Fit:
    def __init__(self, batch: Batch, options: Options, seed: int) -> None:
        self.batch = batch
        positives = float(batch.label.sum())
        self.log_weight = math.log(max(len(batch.label) - positives, 1) / max(positives, 1))
        self.model = GCN(
            batch.graph.inputs.shape[1],
            options.hidden,
            batch.direct.shape[1],
            generator=torch.Generator().manual_seed(seed),
            root_weight=bool(options.own_features),
        ).to(batch.label.device)
        self._optimiser = torch.optim.Adam(
            self.model.parameters(), options.learning_rate, weight_decay=options.weight_decay
        )
        self._weight = batch.label.new_tensor(math.exp(self.log_weight))

    def raw(self, batch: Batch) -> Tensor:
        return self.model.forward_propagated(batch.graph, batch.direct)

    def loss(self, raw: Tensor, label: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(raw, label, pos_weight=self._weight)

    def train(self, epochs: int) -> None:
        for _ in range(epochs):
            self._optimiser.zero_grad()
            self.loss(self.raw(self.batch), self.batch.label).backward()
            self._optimiser.step()


def _stop_early(fits: list[_Fit], held: list[Batch], options: Options) -> tuple[int, Floats, int]:
    """The best epoch, its pooled log-odds, and the number of epochs trained."""
    best_loss, best_epoch, best_logits, epoch = math.inf, options.epochs, np.zeros(0), 0
    while fits and epoch < min(options.epochs, best_epoch + options.patience):
        more = min(CHECK_EVERY, options.epochs - epoch)
        loss, logits = 0.0, []
        for fit, batch in zip(fits, held, strict=True):
            fit.train(more)
            with torch.no_grad():
                raw = fit.raw(batch)
            loss += float(fit.loss(raw, batch.label)) * len(raw)
            logits.append(raw.double().cpu().numpy() - fit.log_weight)
        epoch += more
        if loss < best_loss or not len(best_logits):
            best_loss, best_epoch, best_logits = loss, epoch, np.concatenate(logits)
    return best_epoch, best_logits, epoch
