"""Pretraining STM-GNN on randomised simulated hospitals: `python -m stm.study.pretraining FILE`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from stm.arrays import Floats
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.learners.pretrained_weights import Pretrained
from stm.learners.repeatable import repeatable
from stm.models.waves import Window, schedule
from stm.study.pretraining_corpus import Example, example, feature_names

Batch = list[tuple[Window, Tensor, Tensor]]


@dataclass(frozen=True)
class Recipe:
    seed: int = 2025
    hospitals: int = 5000
    epochs: int = 12
    embedding_channels: int = 96
    hidden_channels: int = 32
    memory_length: int = 4
    learning_rate: float = 0.004
    weight_decay: float = 0.1
    hospitals_per_batch: int = 128
    window_nodes: int = 4096
    window_levels: int = 3


def batch(examples: Sequence[Example], centre: Floats, spread: Floats, recipe: Recipe) -> Batch:
    """Hospitals side by side, as one graph: windows, with each node's chance and weight."""
    starts = np.cumsum([0, *(len(each.nodes) for each in examples)])
    nodes = pd.concat(
        [each.nodes for each in examples], keys=range(len(examples)), names=["hospital", "node"]
    )
    nodes = nodes.reset_index()
    nodes["entity"] = nodes.groupby(["hospital", "entity"]).ngroup()
    nodes["snapshot"] = nodes.groupby(["day", "hospital", "snapshot"]).ngroup()
    order = np.argsort(nodes["snapshot"].to_numpy(), kind="stable")
    edges = np.hstack([each.edges + start for each, start in zip(examples, starts, strict=False)])
    x, chance, weight = (
        np.concatenate([getattr(each, name) for each in examples])[order]
        for name in ("x", "chance", "weight")
    )
    node_type, entity, day, snapshot = (nodes[name].to_numpy()[order] for name in examples[0].nodes)
    windows = schedule(
        {
            name: (x[node_type == code] - centre) / spread
            for code, name in enumerate(NODE_TYPES[:2])
        },
        node_type,
        entity,
        day,
        snapshot,
        np.argsort(order)[edges],
        recipe.memory_length - 1,
        window_nodes=recipe.window_nodes,
        window_levels=recipe.window_levels,
    )
    return [
        (each, torch.from_numpy(chance[each.nodes]), torch.from_numpy(weight[each.nodes]))
        for each in windows
    ]


def pretrain(examples: Sequence[Example], recipe: Recipe) -> Pretrained:
    size = recipe.hospitals_per_batch
    sample = np.concatenate([each.x[::10] for each in examples]).astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0).clip(min=0.2)
    batches = [
        batch(examples[k : k + size], centre, spread, recipe) for k in range(0, len(examples), size)
    ]
    shape = {
        name: getattr(recipe, name)
        for name in ("embedding_channels", "hidden_channels", "memory_length")
    }
    pretrained = Pretrained.untrained(feature_names(), shape, recipe.seed)
    network = pretrained.network
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=recipe.weight_decay, fused=True
    )
    steps = sum(map(len, batches))
    pace = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.learning_rate, steps * recipe.epochs, pct_start=0.05
    )
    total = sum(float(each.weight.sum()) for each in examples)
    rng = np.random.default_rng(recipe.seed)
    with repeatable("cpu"):
        for epoch in range(recipe.epochs):
            mean = 0.0
            # A batch's windows go in order, but batches take turns, so that successive steps
            # are not all about the same few hospitals.
            for group in np.array_split(rng.permutation(len(batches)), max(len(batches) // 8, 1)):
                tapes = {k: network.tape(sum(len(part[1]) for part in batches[k])) for k in group}
                windows = {k: iter(batches[k]) for k in group}
                for k in rng.permutation(np.repeat(group, [len(batches[k]) for k in group])):
                    window, chance, weight = next(windows[k])
                    logits = network.unroll(window, tapes[k]).squeeze(1)
                    loss = cross_entropy(logits, chance, weight, reduction="sum") / total
                    optimiser.zero_grad()
                    (loss * steps).backward()
                    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                    optimiser.step()
                    pace.step()
                    mean += loss.item()
            print(f"Epoch {epoch + 1} of {recipe.epochs}: log loss {mean:.4f}", flush=True)
    # The scaling moves into the first layer, so that the weights are all there is to ship.
    with torch.no_grad():
        for embedding in network.embeddings:
            first: Any = embedding.get_submodule("0")
            first.weight /= torch.from_numpy(spread)[:, None]
            first.bias -= torch.from_numpy(centre) @ first.weight
    return pretrained


def corpus(recipe: Recipe, jobs: int = -1) -> list[Example]:
    made = Parallel(jobs)(delayed(example)(recipe.seed, k) for k in range(recipe.hospitals))
    return [each for each in made if each is not None]


if __name__ == "__main__":
    pretrain(corpus(Recipe()), Recipe()).save(Path(sys.argv[1]))
