"""The temporal graph network baseline (Rossi et al. 2020)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.batching.waves import Wave
from stm.models.layers import Linear, StackedParameter
from stm.models.layers.aggregation import join_heads, scatter_sum, softmax_mean, split_heads
from stm.models.options import check_counts, check_heads
from stm.models.snapshot_network import InChannels, SnapshotNetwork, Step


class TGN(SnapshotNetwork):
    """TGN on snapshots, blind to node types. Each edge is an event, and so is each node's loop.

    A node's embedding is graph attention over its neighbours' features and memories, as in PyG's
    `TransformerConv`. Its memory is then updated by a GRU from the mean of its events' messages,
    `[own memory, other's memory, sum of both features, cos(w elapsed + b)]`, as in `TGNMemory`.

    Args:
        in_channels: the number of features, which is the same for all node types.
        hidden_channels: the width of the memory and of every layer.
        time_channels: the width of the encoding of elapsed days.
        heads: the attention heads of each layer. They must divide `hidden_channels`.
        layers: the number of attention layers.
        dropout: the share of the embedding, and of the read-out's input, dropped in training.

    Examples:
        >>> from torch_geometric.data import Data
        >>> TGN(3, heads=2)(Data(torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]]), day=0)).shape
        torch.Size([4])
    """

    uses_node_types = False

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int = 16,
        time_channels: int = 4,
        heads: int = 1,
        layers: int = 1,
        dropout: float = 0.0,
    ) -> None:
        check_counts(layers=layers)
        width = hidden_channels
        super().__init__(in_channels, width, width, 1, 0, width, dropout)
        self.heads = check_heads(heads, width)
        self.frequency = StackedParameter(torch.logspace(-0.5, -2, time_channels).unsqueeze(0))
        self.phase = StackedParameter(torch.zeros(1, time_channels))
        self.from_message = Linear(3 * width + time_channels, 3 * width)
        self.from_memory = Linear(width, 3 * width)
        # The first layer's weights are the network's own, which is how they are named when saved.
        self.deeper = nn.ModuleList(nn.Module() for _ in range(layers - 1))
        for layer in (self, *self.deeper):
            layer.query, layer.key, layer.value, layer.skip = (Linear(width, width) for _ in "qkvs")
            layer.edge = Linear(time_channels, width, bias=False)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        source, target = wave.edge_index.unbind()
        time, h = (wave.elapsed * self.frequency + self.phase).cos(), x + state
        layers: list[Any] = [self, *self.deeper]
        for layer in layers:
            age = layer.edge(time)
            query = split_heads(layer.query(h), self.heads).index_select(0, target)
            key = split_heads(layer.key(h) + age, self.heads).index_select(0, source)
            value = split_heads(layer.value(h) + age, self.heads).index_select(0, source)
            match = (query * key).sum(2, keepdim=True) * key.shape[2] ** -0.5
            heard = join_heads(softmax_mean(match, value, target, len(h)), self.heads)
            h = elu(heard + layer.skip(h))
        return Step(h, x[..., :0], self._remember(x, state, time, source, target))

    def _remember(
        self, x: Tensor, memory: Tensor, time: Tensor, source: Tensor, target: Tensor
    ) -> Tensor:
        events = scatter_sum(x.new_ones(len(source), 1, 1), target, len(x))
        sent = torch.cat([memory, x], dim=2).index_select(0, source)
        others, their_x = (scatter_sum(sent, target, len(x)) / events).chunk(2, dim=2)
        message = self.from_message(torch.cat([memory, others, x + their_x, time], dim=2))
        sizes = [2 * x.shape[2], x.shape[2]]
        gates, new = message.split(sizes, dim=2)
        own_gates, own_new = self.from_memory(memory).split(sizes, dim=2)
        reset, keep = (gates + own_gates).sigmoid().chunk(2, dim=2)
        return torch.lerp((new + reset * own_new).tanh(), memory, keep)
