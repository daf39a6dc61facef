"""Graph attention (Veličković et al. 2018)."""

from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from stm.models.layers import Linear, attend


class GraphAttention(nn.Module):
    r"""One head, equal to PyG's `GATConv`:

    .. math:: x'_i = b + \sum_j \mathrm{softmax}_j(\mathrm{LeakyReLU}(a^T W x_j + c^T W x_i)) W x_j

    Shapes: `x` is `[nodes, replicas, channels]`. The edges include a loop on each node.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        # The weights of a node's messages sum to one, so the bias can ride on the messages.
        self.message = Linear(channels, channels)
        self.score = Linear(channels, 2, bias=False)

    def forward(self, x: Tensor, sender: Tensor, receiver: Tensor) -> Tensor:
        as_sender, as_receiver = self.score(x).split(1, dim=2)
        scores = as_sender.index_select(0, sender) + as_receiver.index_select(0, receiver)
        messages = self.message(x).index_select(0, sender)
        return attend(leaky_relu(scores, 0.2), messages, receiver, len(x))
