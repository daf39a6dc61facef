"""A pretrained network's file: its tensors, with its shape and inputs as JSON in the header."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from safetensors import safe_open
from torch.nn.parameter import is_lazy

from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.learners.network_files import load_network, save_network
from stm.models.snapshot_network import SnapshotNetwork
from stm.models.stm_gnn import STMGNN
from stm.output import whole
from stm.training.own_networks import built
from stm.training.repeatable import seeded

PACKAGED = Path(__file__).with_name("pretrained.safetensors")


@dataclass(frozen=True, eq=False)
class Pretrained:
    """`encoder` was fitted on simulated hospitals, so its inputs mean the same in any other."""

    encoder: Encoder
    shape: dict[str, Any]
    network: SnapshotNetwork

    @classmethod
    def untrained(cls, encoder: Encoder, shape: dict[str, Any], seed: int, kind: Any) -> Self:
        architecture = _architecture(encoder, shape)
        with seeded(seed):
            return cls(encoder, shape, built(kind, architecture))

    @classmethod
    def from_file(
        cls, path: Path, encoder: Encoder, shape: dict[str, Any], kind: Any = STMGNN
    ) -> Self:
        with seeded(0):
            return cls(encoder, shape, load_network(kind, _architecture(encoder, shape), path))

    @classmethod
    def load(cls, path: Path, kind: Any = STMGNN) -> Self:
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        return cls.from_file(path, Encoder.from_json(card["encoder"]), card["shape"], kind)

    def save(self, path: Path) -> None:
        with whole(path) as partial:
            save_network(self.network, partial, card=self._card)

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256(self._card.encode())
        for weights in self.network.state_dict().values():
            digest.update(b"" if is_lazy(weights) else weights.numpy().tobytes())
        return digest.hexdigest()

    @property
    def _card(self) -> str:
        return json.dumps({"encoder": self.encoder.to_json(), "shape": self.shape})


def _architecture(encoder: Encoder, shape: dict[str, Any]) -> dict[str, Any]:
    return {"in_channels": dict.fromkeys(NODE_TYPES[:2], len(encoder.names)), **shape}
