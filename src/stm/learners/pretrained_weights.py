"""A pretrained network's file: its tensors, with its shape and inputs as JSON in the header."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file

from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.learners.network_files import load_network
from stm.models.stm_gnn import STMGNN
from stm.output import whole
from stm.training.repeatable import seeded

PACKAGED = Path(__file__).with_name("pretrained.safetensors")


@dataclass(frozen=True, eq=False)
class Pretrained:
    """`encoder` was fitted on simulated hospitals, so its inputs mean the same in any other."""

    encoder: Encoder
    shape: dict[str, int]
    network: STMGNN

    @classmethod
    def untrained(cls, encoder: Encoder, shape: dict[str, int], seed: int = 0) -> "Pretrained":
        with seeded(seed):
            return cls(encoder, shape, STMGNN(**_architecture(encoder, shape)))

    @classmethod
    def from_file(cls, path: Path, encoder: Encoder, shape: dict[str, int]) -> "Pretrained":
        with seeded(0):
            return cls(encoder, shape, load_network(STMGNN, _architecture(encoder, shape), path))

    @classmethod
    def load(cls, path: Path) -> "Pretrained":
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        return cls.from_file(path, Encoder.from_json(card["encoder"]), card["shape"])

    def save(self, path: Path) -> None:
        card = json.dumps({"encoder": self.encoder.to_json(), "shape": self.shape})
        with whole(path) as partial:
            save_file(self.network.state_dict(), partial, {"card": card})


def _architecture(encoder: Encoder, shape: dict[str, int]) -> dict[str, Any]:
    return {"in_channels": dict.fromkeys(NODE_TYPES[:2], len(encoder.names)), **shape}
