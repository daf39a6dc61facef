"""A spatial-only baseline (Hamilton et al. 2017)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.layers import Linear, total_by
from stm.models.network import SnapshotNetwork, Step
from stm.models.waves import Wave


class GraphSAGE(SnapshotNetwork):
    """Each layer is `ELU(W [x_i, mean of the neighbours' x_j] + b)`, on single snapshots."""

    def __init__(
        self, in_channels: int | Mapping[str, int], hidden_channels: int = 16, layers: int = 2
    ) -> None:
        width = hidden_channels
        super().__init__(in_channels, width, width)
        self.layers = nn.ModuleList(Linear(2 * width, width) for _ in range(layers))

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        # A wave's edges include a loop on each node, which the neighbours' mean leaves out.
        links = total_by(x.new_ones(len(wave.sender), 1, 1), wave.receiver, len(x))
        neighbours = (links - 1).clamp(min=1)
        for layer in self.layers:
            others = total_by(x.index_select(0, wave.sender), wave.receiver, len(x)) - x
            x = elu(layer(torch.cat([x, others / neighbours], dim=2)))
        return Step(x, x, x)
