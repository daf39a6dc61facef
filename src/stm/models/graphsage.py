"""A spatial-only baseline (Hamilton et al. 2017)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.batching.waves import Wave
from stm.models.layers import StackedLinear
from stm.models.layers.aggregation import scatter_sum
from stm.models.options import check_counts
from stm.models.snapshot_network import InChannels, SnapshotNetwork, Step


class GraphSAGE(SnapshotNetwork):
    """Each layer is `ELU(W [x_i, mean of the neighbours' x_j] + b)`, on single snapshots.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of every layer.
        layers: the number of layers, each equal to PyG's `SAGEConv`.
        dropout: the share of the embedding, and of the read-out's input, dropped in training.

    Examples:
        >>> from torch_geometric.data import Data
        >>> GraphSAGE(3, layers=3)(Data(torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]]))).shape
        torch.Size([4])
    """

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int = 16,
        layers: int = 2,
        dropout: float = 0,
    ) -> None:
        check_counts(layers=layers)
        width = hidden_channels
        super().__init__(in_channels, width, width, dropout=dropout)
        self.layers = nn.ModuleList(StackedLinear(2 * width, width) for _ in range(layers))

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        source, target = wave.edge_index.unbind()
        # A wave's edges include a loop on each node, which the neighbours' mean leaves out.
        neighbours = (scatter_sum(x.new_ones(len(source), 1, 1), target, len(x)) - 1).clamp(min=1)
        for layer in self.layers:
            others = scatter_sum(x.index_select(0, source), target, len(x)) - x
            x = elu(layer(torch.cat([x, others / neighbours], dim=2)))
        return Step(x, x, x)
