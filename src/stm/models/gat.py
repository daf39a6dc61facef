"""A spatial-only baseline (Veličković et al. 2018)."""

from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.batching.waves import Wave
from stm.models.layers import GraphAttention
from stm.models.options import check_counts
from stm.models.snapshot_network import InChannels, SnapshotNetwork, Step


class GAT(SnapshotNetwork):
    """Graph attention on single snapshots. Each layer is `x = ELU(x + GAT(x))`.

    The layers are residual: in a room where all are linked, plain attention would give every node
    nearly the same embedding.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of every layer.
        layers: the number of layers.
        heads: the attention heads of each layer. They must divide `hidden_channels`.
        dropout: the share of the embedding, and of the read-out's input, dropped in training.

    Examples:
        >>> import torch
        >>> from torch_geometric.data import Data
        >>> GAT(3, heads=2)(Data(torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]]))).shape
        torch.Size([4])
    """

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int = 16,
        layers: int = 2,
        heads: int = 1,
        dropout: float = 0.0,
    ) -> None:
        check_counts(layers=layers)
        super().__init__(in_channels, hidden_channels, hidden_channels, dropout=dropout)
        self.layers = nn.ModuleList(GraphAttention(hidden_channels, heads) for _ in range(layers))

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        for layer in self.layers:
            x = elu(x + layer(x, wave.edge_index))
        return Step(x, x, x)
