"""STM-GNN (Geissbuhler et al. 2025)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from stm.models.batching.waves import Wave
from stm.models.layers import GraphAttention, Linear, MemoryAttention
from stm.models.options import check_counts
from stm.models.snapshot_network import InChannels, SnapshotNetwork, Step


class STMGNN(SnapshotNetwork):
    """The space-time-and-memory graph network. For each node of a snapshot:

        x = Linear[type](features)
        s = ELU(GAT(x + z_previous))      # adding z_previous is the temporal augmentation
        s = ELU(s + GAT(s))               # for each layer after the first
        memory.append(x + s)              # adding s is the spatial augmentation
        z = Attention(memory)
        logit = Linear[type]([z, s])

    The paper gives no output layer; this one keeps its three ablations distinct.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of `x`, `s` and `z`.
        memory_length: the entries that an entity keeps, the newest included.
        spatial_augmentation: whether `s` is added to what is remembered.
        temporal_augmentation: whether `z_previous` is added to what neighbours hear.
        embedding_channels: the width of a hidden layer in the first line. The paper has none.
        heads: the heads of every attention, over neighbours and over the memory. They must divide
            `hidden_channels`.
        layers: the number of graph attention layers.
        dropout: the share of `x`, and of `[z, s]`, that is dropped in training.

    Shapes:
        - input: a snapshot with `x`, `[nodes, in_channels]`, and `edge_index`, `[2, edges]`.
        - output: logits, `[nodes]`; for `HeteroData`, a dict of them by node type.

    Examples:
        >>> from torch_geometric.data import Data
        >>> model = STMGNN(3, heads=2, layers=2, dropout=0.1)
        >>> edge_index = torch.tensor([[0, 1], [1, 0]])
        >>> for day, patients in enumerate([[7, 8, 9], [9, 4]]):
        ...     x = torch.randn(len(patients), 3)
        ...     print(model(Data(x, edge_index, n_id=torch.tensor(patients), day=day)).shape)
        torch.Size([3])
        torch.Size([2])
    """

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int = 16,
        memory_length: int = 6,
        spatial_augmentation: bool = True,
        temporal_augmentation: bool = True,
        embedding_channels: int = 0,
        heads: int = 1,
        layers: int = 1,
        dropout: float = 0.0,
    ) -> None:
        check_counts(layers=layers)
        check_counts(2, memory_length=memory_length)
        width, inner = hidden_channels, embedding_channels
        super().__init__(in_channels, width, 2 * width, memory_length - 1, width, width, dropout)
        self.spatial_augmentation = spatial_augmentation
        self.temporal_augmentation = temporal_augmentation
        if inner:
            self.embeddings = nn.ModuleList(
                nn.Sequential(Linear(count, inner), nn.SiLU(), Linear(inner, width))
                for count in self.in_channels.values()
            )
        self.message_passing = GraphAttention(width, heads)
        self.deeper = nn.ModuleList(GraphAttention(width, heads) for _ in range(layers - 1))
        self.attention = MemoryAttention(width, memory_length, heads)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        heard = x + state if self.temporal_augmentation else x
        first = self.message_passing
        if type(first) is GraphAttention:  # A subclass may have put a layer of its own there.
            spatial = first(heard, wave.edge_index, activated=True)
        else:
            spatial = elu(first(heard, wave.edge_index))
        for layer in self.deeper:
            spatial = elu(spatial + layer(spatial, wave.edge_index))
        entry = x + spatial if self.spatial_augmentation else x
        temporal = self.attention(entry, past, wave.vacant)
        return Step(torch.cat([temporal, spatial], dim=2), entry, temporal)
