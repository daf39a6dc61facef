"""A network's weights on disk. One from someone else opens in no more memory than its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.nn.parameter import is_lazy


def save_network(network: torch.nn.Module, path: Path, **metadata: str) -> None:
    """A lazy layer that was never called has no weights."""
    weights = network.state_dict().items()
    tensors = {name: w.cpu().clone().contiguous() for name, w in weights if not is_lazy(w)}
    save_file(tensors, path, metadata or None)


def load_network(kind: Any, architecture: Mapping[str, Any], path: Path) -> Any:
    """Build `kind(**architecture)` only if it has the shapes of the file's tensors."""
    weights = load_file(path)
    if isinstance(layers := architecture.get("layers"), int) and layers > len(weights):
        raise ValueError("it asks for more layers than it has weights for")
    with torch.device("meta"):
        wanted = kind(**architecture).state_dict()
    for name, tensor in wanted.items():
        if not is_lazy(tensor) and (name not in weights or tensor.shape != weights[name].shape):
            raise ValueError(f"its weights do not fit its architecture, at {name}")
    network = kind(**architecture)
    if network.load_state_dict(weights, strict=False).unexpected_keys:
        raise ValueError("it has weights that its architecture has no place for")
    return network.eval()
