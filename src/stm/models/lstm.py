"""The temporal-only baseline."""

from collections.abc import Mapping

import torch
from torch import Tensor

from stm.models.layers import Linear
from stm.models.memory_attention import MemoryAttention
from stm.models.network import SnapshotNetwork, Step
from stm.models.waves import Wave


class AttentionLSTM(SnapshotNetwork):
    """An LSTM over each entity's own series, with attention over its last outputs. No edges."""

    uses_graph = False

    def __init__(
        self,
        in_channels: int | Mapping[str, int],
        hidden_channels: int = 16,
        memory_length: int = 6,
    ) -> None:
        width = hidden_channels
        super().__init__(in_channels, width, 2 * width, max(memory_length - 1, 1), width, 2 * width)
        self.gates = Linear(2 * width, 3 * width)
        self.candidate = Linear(2 * width, width)
        self.attention = MemoryAttention(width, self.history + 1)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        hidden, cell = state.chunk(2, dim=2)
        seen = torch.cat([x, hidden], dim=2)
        admit, keep, emit = self.gates(seen).sigmoid().chunk(3, dim=2)
        cell = keep * cell + admit * self.candidate(seen).tanh()
        hidden = emit * cell.tanh()
        out = torch.cat([self.attention(hidden, past, wave.vacant), hidden], dim=2)
        return Step(out, hidden, torch.cat([hidden, cell], dim=2))
