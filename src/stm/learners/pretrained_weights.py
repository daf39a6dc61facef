"""A pretrained network's file: its tensors, with its shape and inputs as JSON in the header."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_model, save_file

from stm.data.views.snapshot_graph import NODE_TYPES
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
            widths = dict.fromkeys(NODE_TYPES[:2], len(features))
            network = STMGNN(
                widths,
                shape["hidden_channels"],
                shape["memory_length"],
                embedding_channels=shape["embedding_channels"],
            )
        return cls(list(features), shape, network)

    @classmethod
    def load(cls, path: Path) -> "Pretrained":
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        loaded = cls.untrained(card["features"], card["shape"])
        load_model(loaded.network, path)
        return loaded

    def save(self, path: Path) -> None:
        card = json.dumps({"features": self.features, "shape": self.shape})
        with whole(path) as partial:
            save_file(self.network.state_dict(), partial, {"card": card})
