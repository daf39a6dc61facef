"""A pretrained network's file: its tensors, with its shape and inputs as JSON in the header."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file

from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.learners.network_files import load_network
from stm.learners.repeatable import seeded
from stm.models.stm_gnn import STMGNN
from stm.output import whole

PACKAGED = Path(__file__).with_name("pretrained.safetensors")


@dataclass(frozen=True, eq=False)
class Pretrained:
    features: list[str]
    shape: dict[str, int]
    network: STMGNN

    @classmethod
    def untrained(
        cls, features: Sequence[str], shape: dict[str, int], seed: int = 0
    ) -> "Pretrained":
        with seeded(seed):
            network = STMGNN(**_architecture(features, shape))
        return cls(list(features), shape, network)

    @classmethod
    def load(cls, path: Path) -> "Pretrained":
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        with seeded(0):
            network = load_network(STMGNN, _architecture(card["features"], card["shape"]), path)
        return cls(card["features"], card["shape"], network)

    def save(self, path: Path) -> None:
        card = json.dumps({"features": self.features, "shape": self.shape})
        with whole(path) as partial:
            save_file(self.network.state_dict(), partial, {"card": card})


def _architecture(features: Sequence[str], shape: dict[str, int]) -> dict[str, Any]:
    return {"in_channels": dict.fromkeys(NODE_TYPES[:2], len(features)), **shape}
