"""A spatial-only baseline."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.graph_attention import GraphAttention
from stm.models.network import SnapshotNetwork, Step
from stm.models.waves import Wave


class GAT(SnapshotNetwork):
    """Graph attention on single snapshots. Layers are residual: in a room where all are linked,
    plain attention would give every node nearly the same embedding."""

    def __init__(
        self, in_channels: int | Mapping[str, int], hidden_channels: int = 16, layers: int = 2
    ) -> None:
        super().__init__(in_channels, hidden_channels, hidden_channels)
        self.layers = nn.ModuleList(GraphAttention(hidden_channels) for _ in range(layers))

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        for layer in self.layers:
            x = elu(x + layer(x, wave.sender, wave.receiver))
        return Step(x, x, x)
