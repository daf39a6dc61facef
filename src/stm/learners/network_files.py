"""Opening a network that came from someone else, in no more memory than its file takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn.parameter import is_lazy


def load_network(kind: Any, architecture: Mapping[str, Any], path: Path) -> Any:
    """Build `kind(**architecture)` only if it has the shapes of the file's tensors."""
    weights = load_file(path)
    if isinstance(layers := architecture.get("layers"), int) and layers > len(weights):
        raise ValueError("it asks for more layers than it has weights for")
    with torch.device("meta"):
        wanted = kind(**architecture).state_dict()
    for name, tensor in wanted.items():
        if name not in weights or not (is_lazy(tensor) or tensor.shape == weights[name].shape):
            raise ValueError(f"its weights do not fit its architecture, at {name}")
    network = kind(**architecture)
    network.load_state_dict(weights)
    return network
