"""CPU kernels for the linear and attention layers, which are most of the cost of training.

At our widths torch spends its time in dispatch and in temporary tensors, so here each layer's
forward and backward pass is a few compiled loops. A layer's own `forward` defines it, and tests
hold these to that. They give first derivatives only, and so serve waves but never a user's loop.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn

LANES = 8
"""Channels are worked on this many at a time."""

_PRECISIONS = (torch.float32, torch.float64)
_WINDOW: ContextVar[dict[Any, Any] | None] = ContextVar("compiled_layers", default=None)


@contextmanager
def compiled_layers() -> Iterator[None]:
    """For one window, during which no weight changes."""
    token = _WINDOW.set({})
    try:
        yield
    finally:
        _WINDOW.reset(token)


def kernel_for(layer: nn.Module, kind: str, x: Tensor) -> Any:
    """The layer as the class `kind` of `functions` runs it, or None if it is left to torch.

    The kernels check no shape, so that is the case for anything unusual.
    """
    if (window := _WINDOW.get()) is None or not x.is_cpu or x.dtype not in _PRECISIONS:
        return None
    key = layer, kind, x.shape[1:], x.dtype, torch.is_grad_enabled()
    if key not in window:
        build, lanes = getattr(compiled(), kind), LANES * getattr(layer, "heads", 1)
        usual = x.dim() == 3 and x.shape[2] % lanes == 0
        found = [(*each.shape, each.dtype) for each in layer.parameters()]
        wanted = usual and [
            (x.shape[1], *shape, x.dtype) for shape in build.shapes(layer, x.shape[2])
        ]
        window[key] = build(layer) if found == wanted else None
    return window[key]


@cache
def compiled() -> Any:
    """Imported on first use, since numba is slow to import."""
    return import_module("stm.models.layers.compiled.functions")
