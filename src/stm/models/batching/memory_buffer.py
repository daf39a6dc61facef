"""Nodes' memory entries and states, in two tensors that gradients flow through.

Updating a memory tensor under autograd copies all of it at each wave, in both directions. A buffer
is written in place instead, and its backward pass touches only the slots that were read.
"""

from typing import Any

import torch
from torch import Tensor

from stm.models.batching.waves import Slots, Window
from stm.models.layers.compiled import compiled


class MemoryBuffer:
    """The memory of a pass over windows. A node's slot is written once, and read many times."""

    def __init__(self, like: Tensor, entry_channels: int, state_channels: int) -> None:
        """`like` gives the replicas, as its length, and the type and device to store in."""
        self.entries = like.new_zeros(1, len(like), entry_channels)
        self.states = like.new_zeros(1, len(like), state_channels)

    def open(self, window: Window) -> tuple[Tensor, Tensor]:
        """The first wave's memory. Gradients stop here, at the window's start."""
        if len(self.entries) < window.capacity:
            self.entries, self.states = (
                each.new_zeros(window.capacity, *each.shape[1:])
                for each in (self.entries, self.states)
            )
        if torch.is_grad_enabled():
            size = len(window.nodes) + 2  # The last takes what is meant for earlier windows.
            self.entry_gradients = self.entries.new_zeros(size, *self.entries.shape[1:])
            self.state_gradients = self.states.new_zeros(size, *self.states.shape[1:])
        return self.read(window.slots[0])

    def read(self, slots: Slots) -> tuple[Tensor, Tensor]:
        nodes = slots.stop - slots.start
        past = self.entries.index_select(0, slots.past)
        past = past.view(past.shape[0] // nodes, nodes, *past.shape[1:])
        return past, self.states.index_select(0, slots.past[:nodes])

    def write(self, slots: Slots, entry: Tensor, state: Tensor) -> None:
        self.entries[slots.start : slots.stop] = entry
        self.states[slots.start : slots.stop] = state

    def close(self, window: Window, entry: Tensor, state: Tensor) -> None:
        """Write the last wave, and move what later windows read out of their way."""
        self.write(window.slots[-1], entry.detach(), state.detach())
        for store in (self.entries, self.states):
            store.index_copy_(0, window.kept[1], store.index_select(0, window.kept[0]))

    def advance(
        self, written: Slots, entry: Tensor, state: Tensor, following: Slots
    ) -> tuple[Tensor, Tensor]:
        """Write one wave and read the next."""
        return _Advance.apply(entry, state, self, written, following)


def _add_rows(out: Tensor, index: Tensor, rows: Tensor) -> None:
    if out.is_cpu:
        compiled().add_rows(out, index, rows)
    else:
        rows = rows.flatten(0, -3)
        out.index_add_(0, index[: len(rows)].clamp(max=len(out) - 1), rows)


class _Advance(torch.autograd.Function):
    """Each wave's state depends on what the wave read, so autograd runs these backward in exact
    reverse order, and a slot's gradient is complete when its writer's turn comes."""

    @staticmethod
    def forward(
        ctx: Any,
        entry: Tensor,
        state: Tensor,
        buffer: MemoryBuffer,
        written: Slots,
        following: Slots,
    ) -> tuple[Tensor, Tensor]:
        ctx.buffer, ctx.written, ctx.following = buffer, written, following
        buffer.write(written, entry, state)
        return buffer.read(following)

    @staticmethod
    def backward(ctx: Any, past: Tensor, state: Tensor) -> tuple[Tensor | None, ...]:
        buffer, read = ctx.buffer, ctx.following.past
        _add_rows(buffer.entry_gradients, read, past)
        _add_rows(buffer.state_gradients, read, state)
        own = slice(ctx.written.start, ctx.written.stop)
        return buffer.entry_gradients[own], buffer.state_gradients[own], None, None, None
