"""Pretraining a snapshot network on randomised simulated hospitals.

`python -m stm.study.pretraining FILE` gives the packaged weights.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from torch import Tensor

from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.learners.pretrained_weights import Pretrained
from stm.models.batching.waves import Window, schedule
from stm.models.stm_gnn import STMGNN
from stm.study.pretraining_corpus import Example, example, fit_encoder
from stm.training.own_networks import examine
from stm.training.policy import Policy
from stm.training.repeatable import repeatable
from stm.training.replicas import Replicas
from stm.training.trainer import Batches, SplitTargets, Trainer

SHAPE = {"embedding_channels": 96, "hidden_channels": 32, "memory_length": 4}
"""That of the packaged STM-GNN."""


@dataclass(frozen=True)
class Recipe:
    seed: int = 2025
    hospitals: int = 3200
    epochs: int = 10
    learning_rate: float = 0.004
    weight_decay: float = 2e-5
    hospitals_per_batch: int = 128
    window_nodes: int = 4096
    window_levels: int = 3


def batch(examples: Sequence[Example], recipe: Recipe, history: int) -> list[Window]:
    """Hospitals side by side, as one graph. A window's `nodes` count through the examples."""
    starts = np.cumsum([0, *(len(each.nodes) for each in examples)])
    nodes = pd.concat(
        [each.nodes for each in examples], keys=range(len(examples)), names=["hospital", "node"]
    )
    nodes = nodes.reset_index()
    nodes["entity"] = nodes.groupby(["hospital", "entity"]).ngroup()
    nodes["snapshot"] = nodes.groupby(["day", "hospital", "snapshot"]).ngroup()
    order = np.argsort(nodes["snapshot"].to_numpy(), kind="stable")
    edges = np.hstack([each.edges + start for each, start in zip(examples, starts, strict=False)])
    x = np.concatenate([each.x for each in examples])[order]
    node_type, entity, day, snapshot = (nodes[name].to_numpy()[order] for name in examples[0].nodes)
    windows = schedule(
        {name: x[node_type == code].astype(np.float32) for code, name in enumerate(NODE_TYPES[:2])},
        node_type,
        entity,
        day,
        snapshot,
        np.argsort(order)[edges],
        history,
        window_nodes=recipe.window_nodes,
        window_levels=recipe.window_levels,
    )
    return [window._replace(nodes=order[window.nodes]) for window in windows]


def pretrain(
    encoder: Encoder,
    examples: Sequence[Example],
    recipe: Recipe,
    kind: Any = STMGNN,
    shape: dict[str, Any] = SHAPE,
    say: Callable[[str], None] = print,
) -> Pretrained:
    pretrained = Pretrained.untrained(encoder, shape, recipe.seed, kind)
    batches = _batches(examples, recipe, pretrained.network.history)
    steps = len(batches.targets) * recipe.epochs

    def warm_then_cool(step: Tensor) -> Tensor:
        return (20 * step / steps).clamp(max=1) * (torch.pi / 2 * step / steps).cos() ** 2

    policy = Policy(recipe.learning_rate, recipe.weight_decay)
    replicas = Replicas([pretrained.network], [policy], schedule=warm_then_cool)
    offset, chance, weight = (
        np.concatenate([getattr(each, name) for each in examples])
        for name in ("offset", "chance", "weight")
    )
    every = np.arange(len(chance))
    targets = SplitTargets(every, weight, every[:0], weight[:0])
    trainer = Trainer(replicas, chance, [targets], batches, offset=offset)
    with repeatable("cpu", recipe.seed):
        for epoch in range(recipe.epochs):
            trainer.epoch()
            say(f"Epoch {epoch + 1} of {recipe.epochs}: loss {float(trainer.loss):.4f}")
    pretrained.network.load_state_dict(replicas.network.state_dict())
    examine(pretrained.network, pretrained.network.in_channels)
    return pretrained


def _batches(examples: Sequence[Example], recipe: Recipe, history: int) -> Batches:
    size, rng = recipe.hospitals_per_batch, np.random.default_rng(recipe.seed)
    graphs = [batch(examples[k : k + size], recipe, history) for k in range(0, len(examples), size)]
    first_node = np.cumsum([0, *(len(each.nodes) for each in examples)])[::size]
    first_window = np.cumsum([0, *map(len, graphs)])

    def forward(network: Any) -> Iterator[tuple[int, Tensor]]:
        # A graph's windows go in order, but graphs take turns, so that successive steps are not
        # all about the same few hospitals.
        for group in np.array_split(rng.permutation(len(graphs)), max(len(graphs) // 8, 1)):
            passes = {k: enumerate(network.unroll(graphs[k]), first_window[k]) for k in group}
            for k in rng.permutation(np.repeat(group, [len(graphs[k]) for k in group])):
                yield next(passes[k])

    targets = [each.nodes + first_node[k] for k, graph in enumerate(graphs) for each in graph]
    return Batches(targets, forward)


def corpus(recipe: Recipe, jobs: int = -1) -> tuple[Encoder, list[Example]]:
    encoder = fit_encoder(recipe.seed, min(recipe.hospitals, 100))
    work = (delayed(example)(recipe.seed, k, encoder) for k in range(recipe.hospitals))
    return encoder, [each for each in Parallel(jobs)(work) if each is not None]


if __name__ == "__main__":
    pretrain(*corpus(Recipe()), Recipe()).save(Path(sys.argv[1]))
