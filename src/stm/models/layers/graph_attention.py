"""Graph attention (Veličković et al. 2018)."""

from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu

from stm.models.layers.aggregation import join_heads, softmax_mean, split_heads
from stm.models.layers.compiled import kernel_for
from stm.models.layers.stacked import StackedLinear
from stm.models.options import check_heads


class GraphAttention(nn.Module):
    r"""Equal to PyG's `GATConv(channels, channels // heads, heads)`. Each head gives

    $$x'_i = b + \sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a^T x_j + c^T x_i)) W x_j$$

    over the senders $j$ of node $i$, and the heads' outputs are concatenated.

    Args:
        channels: the width of the input and of the output.
        heads: the number of heads, which must divide `channels`.

    Shapes:
        - input: `x` is `[nodes, replicas, channels]`; `edge_index` is `[2, edges]`, and includes a
          loop on each node, as a wave's does.
        - output: `[nodes, replicas, channels]`.

    Examples:
        >>> import torch
        >>> edge_index = torch.tensor([[0, 1, 0], [0, 1, 1]])
        >>> GraphAttention(8, heads=2)(torch.randn(2, 1, 8), edge_index).shape
        torch.Size([2, 1, 8])
    """

    def __init__(self, channels: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = check_heads(heads, channels)
        # The weights of a node's messages sum to one, so the bias can ride on the messages.
        self.message = StackedLinear(channels, channels)
        self.score = StackedLinear(channels, 2 * heads, bias=False)

    def forward(self, x: Tensor, edge_index: Tensor, activated: bool = False) -> Tensor:
        """If `activated`, an ELU follows."""
        if kernel := kernel_for(self, "Activated" * activated + "GraphAttention", x):
            return kernel(x, edge_index)
        source, target = edge_index.unbind()
        as_source, as_target = split_heads(self.score(x), self.heads).chunk(2, dim=2)
        scores = leaky_relu(
            as_source.index_select(0, source) + as_target.index_select(0, target), 0.2
        )
        messages = split_heads(self.message(x), self.heads).index_select(0, source)
        out = join_heads(softmax_mean(scores, messages, target, len(x)), self.heads)
        return elu(out) if activated else out
