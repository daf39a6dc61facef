"""The temporal graph network baseline (Rossi et al. 2020)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.layers import Linear, attend, total_by
from stm.models.network import SnapshotNetwork, Step
from stm.models.waves import Wave


class TGN(SnapshotNetwork):
    """TGN on snapshots, blind to node types. Each edge is an event, and so is each node's loop.

    A node's embedding is graph attention over its neighbours' features and memories, as in PyG's
    `TransformerConv`. Its memory is then updated by a GRU from the mean of its events' messages,
    `[own memory, other's memory, sum of both features, cos(w elapsed + b)]`, as in `TGNMemory`.
    """

    uses_node_types = False

    def __init__(
        self,
        in_channels: int | Mapping[str, int],
        hidden_channels: int = 16,
        time_channels: int = 4,
    ) -> None:
        width = hidden_channels
        super().__init__(in_channels, width, width, 1, 0, width)
        self.frequency = nn.Parameter(torch.logspace(-0.5, -2, time_channels).unsqueeze(0))
        self.phase = nn.Parameter(torch.zeros(1, time_channels))
        self.from_message = Linear(3 * width + time_channels, 3 * width)
        self.from_memory = Linear(width, 3 * width)
        self.query, self.key, self.value, self.skip = (Linear(width, width) for _ in range(4))
        self.edge = Linear(time_channels, width, bias=False)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        time = (wave.elapsed * self.frequency + self.phase).cos()
        out = elu(self.embed_nodes(x + state, time, wave.sender, wave.receiver))
        return Step(out, x[..., :0], self.remember(x, state, time, wave.sender, wave.receiver))

    def embed_nodes(self, h: Tensor, time: Tensor, sender: Tensor, receiver: Tensor) -> Tensor:
        age = self.edge(time)
        key = (self.key(h) + age).index_select(0, sender)
        value = (self.value(h) + age).index_select(0, sender)
        match = (self.query(h).index_select(0, receiver) * key).sum(2, keepdim=True)
        return attend(match * h.shape[2] ** -0.5, value, receiver, len(h)) + self.skip(h)

    def remember(
        self, x: Tensor, memory: Tensor, time: Tensor, sender: Tensor, receiver: Tensor
    ) -> Tensor:
        events = total_by(x.new_ones(len(sender), 1, 1), receiver, len(x))
        sent = torch.cat([memory, x], dim=2).index_select(0, sender)
        others, their_x = (total_by(sent, receiver, len(x)) / events).chunk(2, dim=2)
        message = self.from_message(torch.cat([memory, others, x + their_x, time], dim=2))
        sizes = [2 * x.shape[2], x.shape[2]]
        gates, new = message.split(sizes, dim=2)
        own_gates, own_new = self.from_memory(memory).split(sizes, dim=2)
        reset, keep = (gates + own_gates).sigmoid().chunk(2, dim=2)
        return torch.lerp((new + reset * own_new).tanh(), memory, keep)
