"""The temporal-only baseline."""

from typing import Any

import torch
from torch import Tensor, nn

from stm.models.batching.waves import Wave
from stm.models.layers import MemoryAttention, StackedLinear
from stm.models.options import check_counts
from stm.models.snapshot_network import InChannels, SnapshotNetwork, Step


class AttentionLSTM(SnapshotNetwork):
    """An LSTM over each entity's own series, with attention over its last outputs. No edges.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of every layer.
        memory_length: the outputs that attention covers, the newest included.
        heads: the heads of that attention. They must divide `hidden_channels`.
        layers: the number of stacked cells, as `num_layers` in `torch.nn.LSTM`.
        dropout: the share of the embedding, and of the read-out's input, dropped in training.

    Examples:
        >>> from torch_geometric.data import Data
        >>> model = AttentionLSTM(3, layers=2)
        >>> [model(Data(torch.randn(4, 3), day=day)).shape for day in (0, 7)]
        [torch.Size([4]), torch.Size([4])]
    """

    uses_graph = False

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int = 16,
        memory_length: int = 6,
        heads: int = 1,
        layers: int = 1,
        dropout: float = 0.0,
    ) -> None:
        check_counts(layers=layers, memory_length=memory_length)
        width, history = hidden_channels, max(memory_length - 1, 1)
        super().__init__(in_channels, width, 2 * width, history, width, 2 * width * layers, dropout)
        # The first layer's weights are the network's own, which is how they are named when saved.
        self.deeper = nn.ModuleList(nn.Module() for _ in range(layers - 1))
        for layer in (self, *self.deeper):
            layer.gates = StackedLinear(2 * width, 3 * width)
            layer.candidate = StackedLinear(2 * width, width)
        self.attention = MemoryAttention(width, history + 1, heads)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        before, after = state.split(x.shape[2], dim=2), []
        layers: list[Any] = [self, *self.deeper]
        for layer, hidden, cell in zip(layers, before[::2], before[1::2], strict=True):
            seen = torch.cat([x, hidden], dim=2)
            admit, keep, emit = layer.gates(seen).sigmoid().chunk(3, dim=2)
            cell = keep * cell + admit * layer.candidate(seen).tanh()
            x = emit * cell.tanh()
            after += [x, cell]
        out = torch.cat([self.attention(x, past, wave.vacant), x], dim=2)
        return Step(out, x, torch.cat(after, dim=2))
