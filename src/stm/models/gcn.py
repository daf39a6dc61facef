"""The ward-stay graph convolutional network of Gouareb et al. (2023)."""

import torch
from torch import Tensor, nn
from torch.nn.init import xavier_uniform_

from stm.models.batching.propagation import Propagation, Spread, propagate
from stm.models.options import check_counts, check_number


class GCN(nn.Module):
    """Graph convolutions and a linear output: one logit for each node. With two layers,

        H = relu(Â relu(Â X W₁ + b₁) W₂ + b₂),   logit = [H, direct] w + b

    `direct` features join at the output, which the paper does not do. They are for what is counted
    from neighbours' labels: passed along edges, such a count hands each node its own label back.

    Args:
        in_channels: the width of `x`.
        hidden: the width of every layer.
        direct_channels: the width of `direct`.
        directed: whether Â is the mean over senders, rather than normalised as in `GCNConv`.
        root_weight: whether each layer also has weights for the node's own input, as in GraphSAGE.
            The weights of Â then start at zero. The paper has none.
        layers: the number of convolutions.
        dropout: the share of each convolution's output that is dropped in training.

    Shapes:
        - input: `x` is `[nodes, in_channels]`, `edge_index` is `[2, edges]`, and `direct`, if
          given, is `[nodes, direct_channels]`.
        - output: logits, `[nodes]`.

    Examples:
        >>> GCN(3, layers=3, dropout=0.5)(torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]])).shape
        torch.Size([4])
    """

    def __init__(
        self,
        in_channels: int,
        hidden: int = 32,
        direct_channels: int = 0,
        directed: bool = False,
        root_weight: bool = False,
        layers: int = 2,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_counts(hidden=hidden, layers=layers)
        self.directed, self.root_weight, self.layers = directed, root_weight, layers
        self.dropout = nn.Dropout(check_number("dropout", dropout, below=1))
        for k in range(1, layers + 1):
            weight = xavier_uniform_(torch.empty(in_channels if k == 1 else hidden, hidden))
            if root_weight:
                setattr(self, f"root{k}", nn.Parameter(weight))
                weight = torch.zeros_like(weight)
            setattr(self, f"weight{k}", nn.Parameter(weight))
            setattr(self, f"bias{k}", nn.Parameter(torch.zeros(hidden)))
        self.output = nn.Parameter(xavier_uniform_(torch.empty(hidden, 1)))
        self.bias = nn.Parameter(torch.zeros(1))
        self.direct = nn.Parameter(torch.zeros(direct_channels))

    def forward(self, x: Tensor, edge_index: Tensor, direct: Tensor | None = None) -> Tensor:
        """A logit for each node."""
        graph = propagate(x, edge_index, self.directed, layers=self.layers)
        return self.forward_propagated(graph, direct)

    def forward_propagated(self, graph: Propagation, direct: Tensor | None = None) -> Tensor:
        """The same for a graph that `propagate` has prepared, which is much faster in a loop."""
        if len(graph.hops) + 1 != self.layers:
            raise ValueError(f"This GCN needs propagate(..., layers={self.layers}).")
        x = self._convolve(1, graph.inputs, graph.own)
        for k, hop in enumerate(graph.hops, 2):
            heard = Spread.apply(x, hop.matrix, hop.transposed)
            x = self._convolve(k, heard, x.index_select(0, hop.own) if self.root_weight else x)
        logits = x @ self.output[:, 0] + self.bias
        return logits if direct is None else logits + direct @ self.direct

    def _convolve(self, k: int, heard: Tensor, own: Tensor) -> Tensor:
        x = torch.addmm(getattr(self, f"bias{k}"), heard, getattr(self, f"weight{k}"))
        if self.root_weight:
            x.addmm_(own, getattr(self, f"root{k}"))
        return self.dropout(x.relu_())
