"""STM-GNN (Geissbuhler et al. 2025)."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.graph_attention import GraphAttention
from stm.models.layers import Linear
from stm.models.memory_attention import MemoryAttention
from stm.models.network import SnapshotNetwork, Step
from stm.models.waves import Wave


class STMGNN(SnapshotNetwork):
    """The space-time-and-memory graph network. For each node of a snapshot::

        x = Linear[type](features)
        s = ELU(GAT(x + z_previous))      # adding z_previous is the temporal augmentation
        memory.append(x + s)              # adding s is the spatial augmentation
        z = Attention(memory)
        logit = Linear[type]([z, s])

    The paper gives no output layer; this one keeps its three ablations distinct.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        memory_length: the entries that an entity keeps, the newest included.
        embedding_channels: the width of a hidden layer in the first line. The paper has none.
    """

    def __init__(
        self,
        in_channels: int | Mapping[str, int],
        hidden_channels: int = 16,
        memory_length: int = 6,
        spatial_augmentation: bool = True,
        temporal_augmentation: bool = True,
        embedding_channels: int = 0,
    ) -> None:
        if memory_length < 2:
            raise ValueError("memory_length must be at least 2: the new entry and an earlier one.")
        width = hidden_channels
        super().__init__(in_channels, width, 2 * width, memory_length - 1, width, width)
        self.spatial_augmentation = spatial_augmentation
        self.temporal_augmentation = temporal_augmentation
        if embedding_channels:
            self.embeddings = nn.ModuleList(
                nn.Sequential(
                    Linear(count, embedding_channels), nn.SiLU(), Linear(embedding_channels, width)
                )
                for count in self.in_channels.values()
            )
        self.message_passing = GraphAttention(width)
        self.attention = MemoryAttention(width, memory_length)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        heard = x + state if self.temporal_augmentation else x
        spatial = elu(self.message_passing(heard, wave.sender, wave.receiver))
        entry = x + spatial if self.spatial_augmentation else x
        temporal = self.attention(entry, past, wave.vacant)
        return Step(torch.cat([temporal, spatial], dim=2), entry, temporal)
