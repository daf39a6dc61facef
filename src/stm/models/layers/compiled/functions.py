"""The kernels as layers that autograd can go through.

A window calls each layer once for each wave. Its weights' gradients add up in place, and reach
autograd once, after all the waves.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stm.models.layers.compiled import LANES, kernels

Array = np.ndarray


class _Dense:
    """A `StackedLinear`'s weights, and their gradients so far."""

    def __init__(self, layer: Any) -> None:
        self._weight = _array(layer.weight.detach())
        self._transposed = self._weight.swapaxes(1, 2).copy()
        self._bias = None if layer.bias is None else _array(layer.bias.detach())
        self._is_narrow = self._weight.shape[2] % LANES > 0
        self._d_weight = _zeros(self._transposed if self._is_narrow else self._weight)
        self.gradients = {layer.weight: self._d_weight.swapaxes(1, 1 + self._is_narrow)}
        if self._bias is not None:
            self._d_bias = self.gradients[layer.bias] = _zeros(self._bias)

    def forward(self, x: Array) -> Array:
        out = np.empty((*x.shape[:2], self._weight.shape[2]), x.dtype)
        out[:] = 0 if self._bias is None else self._bias
        if self._is_narrow:
            kernels.dots(x, self._transposed, out)
        else:
            kernels.products(x.swapaxes(0, 1), self._weight, out.swapaxes(0, 1))
        return out

    def backward(self, x: Array, d_out: Array, d_x: Array) -> None:
        """Adds to `d_x`."""
        kernels.products(d_out.swapaxes(0, 1), self._transposed, d_x.swapaxes(0, 1))
        left, right = (d_out, x) if self._is_narrow else (x, d_out)
        kernels.products(left.transpose(1, 2, 0), right.swapaxes(0, 1), self._d_weight)
        if self._bias is not None:
            kernels.add_up(d_out.reshape(-1, self._bias.size), self._d_bias.ravel())


class _Layer(ABC):
    """Args:
    gradients: for each parameter, the array that `backward` adds to.
    """

    def __init__(self, gradients: dict[Tensor, Array]) -> None:
        self._weights = _Weights.apply(list(gradients.values()), *gradients)

    def __call__(self, *inputs: Tensor) -> Tensor:
        return _Call.apply(self, self._weights, *inputs)

    @staticmethod
    @abstractmethod
    def shapes(layer: Any, channels: int) -> list[tuple[int, ...]]:
        """Those that one replica's parameters must have."""

    @abstractmethod
    def forward(self, *inputs: Array) -> tuple[Array, Any]:
        """The output, and what else `backward` needs."""

    @abstractmethod
    def backward(self, held: Any, d_out: Array) -> tuple[Array | None, ...]:
        """The inputs' gradients."""


class _Weights(torch.autograd.Function):
    """Every call of a layer takes this one's output, so it comes after them all on the way back."""

    @staticmethod
    def forward(ctx: Any, gradients: list[Array], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return torch.empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor | None, ...]:
        found = [torch.from_numpy(each.copy()) for each in ctx.gradients]
        for each in ctx.gradients:
            each[:] = 0
        return None, *found


class _Call(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: _Layer, _: Tensor, *inputs: Tensor) -> Tensor:
        # Saved tensors are freed by the backward pass, and checked for changes in place.
        ctx.layer, carrier = layer, torch.empty(0)
        out, vars(carrier)["held"] = layer.forward(*map(_array, inputs))
        ctx.save_for_backward(carrier, *inputs)
        return torch.from_numpy(out)

    @staticmethod
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        found = ctx.layer.backward(ctx.saved_tensors[0].held, _array(d_out))
        return None, None, *[each if each is None else torch.from_numpy(each) for each in found]


class Linear(_Layer):
    def __init__(self, layer: Any) -> None:
        self._dense = _Dense(layer)
        super().__init__(self._dense.gradients)

    @staticmethod
    def shapes(layer: Any, channels: int) -> list[tuple[int, ...]]:
        out = layer.weight.shape[2]
        return [(channels, out), *[(out,)] * (layer.bias is not None)]

    def forward(self, *inputs: Array) -> tuple[Array, Any]:
        return self._dense.forward(*inputs), inputs[0]

    def backward(self, held: Array, d_out: Array) -> tuple[Array]:
        self._dense.backward(held, d_out, d_x := _zeros(held))
        return (d_x,)


class GraphAttention(_Layer):
    def __init__(self, layer: Any) -> None:
        self._heads, self._message, self._score = (
            layer.heads,
            _Dense(layer.message),
            _Dense(layer.score),
        )
        super().__init__(self._message.gradients | self._score.gradients)

    @staticmethod
    def shapes(layer: Any, channels: int) -> list[tuple[int, ...]]:
        return [(channels, channels), (channels,), (channels, 2 * layer.heads)]

    def forward(self, *inputs: Array) -> tuple[Array, Any]:
        (x, edges), heads = inputs, self._heads
        score, message, out = self._score.forward(x), self._message.forward(x), _zeros(x)
        share = np.empty((edges.shape[1], x.shape[1] * heads), x.dtype)
        attended = _by_head(score, heads), _by_head(message, heads), edges, share
        scratch = np.zeros((2, len(x), share.shape[1]), x.dtype)
        kernels.over_edges(*attended, share.ravel(), scratch, _by_head(out, heads))
        return out, (x, score, attended)

    def backward(self, held: Any, d_out: Array) -> tuple[Array, None]:
        (x, score, attended), heads = held, self._heads
        d_x, d_message, d_score = _zeros(x), _zeros(x), _zeros(score)
        scratch = _zeros(attended[3]), np.zeros(attended[0].shape[:2], x.dtype)
        found = _by_head(d_score, heads), _by_head(d_message, heads)
        kernels.over_edges_backward(*attended, _by_head(d_out, heads), *scratch, *found)
        self._message.backward(x, d_message, d_x)
        self._score.backward(x, d_score, d_x)
        return d_x, None


class ActivatedGraphAttention(GraphAttention):
    def forward(self, *inputs: Array) -> tuple[Array, Any]:
        out, held = super().forward(*inputs)
        kernels.elu(out.ravel(), (slope := np.empty_like(out)).ravel())
        return out, (held, slope)

    def backward(self, held: Any, d_out: Array) -> tuple[Array, None]:
        return super().backward(held[0], d_out * held[1])


class MemoryAttention(_Layer):
    def __init__(self, layer: Any) -> None:
        self._heads, self._query, self._value = (
            layer.heads,
            _Dense(layer.query),
            _Dense(layer.value),
        )
        recency = _array(layer.recency.detach())
        own = {layer.recency: _zeros(recency)}
        self._recency = _by_head(recency, layer.heads)
        self._d_recency = _by_head(own[layer.recency], layer.heads)
        super().__init__(self._query.gradients | self._value.gradients | own)

    @staticmethod
    def shapes(layer: Any, channels: int) -> list[tuple[int, ...]]:
        return [layer.recency.shape[1:], (channels, channels), (channels, channels), (channels,)]

    def forward(self, *inputs: Array) -> tuple[Array, Any]:
        (entry, past, vacant), heads = inputs, self._heads
        shape = len(past) + 1, len(entry)
        if past.shape[1:] != entry.shape or shape[0] > self._recency.shape[1]:
            raise ValueError(f"past has the shape {past.shape}, which does not fit this layer.")
        query, mixed = self._query.forward(entry), _zeros(entry)
        share = np.empty((len(entry), len(self._recency), shape[0]), entry.dtype)
        attended = _by_head(entry, heads), _by_head(past, heads), _by_head(query, heads), share
        kernels.over_memory(
            *attended, share.ravel(), vacant.reshape(shape), self._recency, _by_head(mixed, heads)
        )
        z = self._value.forward(mixed)
        kernels.tanh(z.ravel(), (slope := np.empty_like(z)).ravel())
        return z, (entry, mixed, slope, attended)

    def backward(self, held: Any, d_out: Array) -> tuple[Array, Array, None]:
        (entry, mixed, slope, attended), heads = held, self._heads
        d_mixed, d_query = _zeros(entry), _zeros(entry)
        self._value.backward(mixed, d_out * slope, d_mixed)
        d_memory = np.empty((len(attended[1]) + 1, *entry.shape), entry.dtype)
        found = _by_head(d_memory, heads), _by_head(d_query, heads), self._d_recency
        scratch = np.empty(len(d_memory), entry.dtype)
        kernels.over_memory_backward(*attended, _by_head(d_mixed, heads), scratch, *found)
        self._query.backward(entry, d_query, d_memory[0])
        return d_memory[0], d_memory[1:], None


def add_rows(out: Tensor, index: Tensor, rows: Tensor) -> None:
    """`index_add_`, for as many of `index` as `rows` has, and with the last row for any beyond."""
    if width := out.shape[1] * out.shape[2]:
        kernels.add_rows(
            out.numpy().reshape(-1, width), index.numpy(), _array(rows).reshape(-1, width)
        )


def _array(tensor: Tensor) -> Array:
    return tensor.contiguous().numpy()


def _zeros(like: Array) -> Array:
    return np.zeros(like.shape, like.dtype)


def _by_head(x: Array, heads: int) -> Array:
    return x if heads == 1 else x.reshape(*x.shape[:-2], x.shape[-2] * heads, x.shape[-1] // heads)
