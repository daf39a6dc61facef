"""The ward-stay graph convolutional network of Gouareb et al. (2023)."""

import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Propagation:
    """All of a GCN's work that does not depend on its weights, done once for every epoch.

    Attributes:
        inputs: ÂX, for the nodes that the chosen nodes hear from. [senders, features]
        matrix: those columns of Â, in the chosen nodes' rows, as CSR. [chosen, senders]
        transposed: the same transposed, for the backward pass.
        own: X itself, for the same nodes as `inputs`.
        chosen: each chosen node's position among those.
    """

    inputs: Tensor
    matrix: Tensor
    transposed: Tensor
    own: Tensor
    chosen: Tensor

    def to(self, device: torch.device | str) -> "Propagation":
        return Propagation(*(tensor.to(device) for tensor in vars(self).values()))


def propagate(
    x: Tensor, edge_index: Tensor, directed: bool = False, nodes: Tensor | None = None
) -> Propagation:
    """Prepare a graph for `GCN.forward_propagated`, to give outputs for `nodes` (default all).

    With a loop added to each node, Â is D^-1/2 A D^-1/2 as in PyG's `GCNConv`. If `directed` it is
    D^-1 A, the mean over senders, so that no node is changed by those that it sends to.
    """
    everyone = torch.arange(len(x), device=x.device)
    sender, receiver = torch.cat(
        [edge_index[:, edge_index[0] != edge_index[1]], everyone.expand(2, -1)], dim=1
    )
    degree = torch.bincount(receiver, minlength=len(x)).to(x.dtype)
    weight = (
        degree[receiver].reciprocal() if directed else (degree[sender] * degree[receiver]).rsqrt()
    )

    def positions(among: Tensor) -> Tensor:
        return torch.full_like(everyone, -1).index_copy(0, among, everyone[: len(among)])

    chosen = everyone if nodes is None else nodes
    row = positions(chosen)[receiver]
    last = row >= 0
    heard = sender[last].unique()
    column = positions(heard)
    first = column[receiver] >= 0
    first_layer = _csr(column[receiver[first]], sender[first], weight[first], len(heard), len(x))
    row, column, weight = row[last], column[sender[last]], weight[last]
    return Propagation(
        first_layer @ x,
        _csr(row, column, weight, len(chosen), len(heard)),
        _csr(column, row, weight, len(heard), len(chosen)),
        x[heard],
        positions(heard)[chosen],
    )


class GCN(nn.Module):
    """Two graph convolutions and a linear output: one logit for each node.

        H = relu(Â relu(Â X W₁ + b₁) W₂ + b₂),   logit = [H, direct] w + b

    `direct` features join at the output, which the paper does not do. They are for what is counted
    from neighbours' labels: passed along edges, such a count hands each node its own label back.

    Args:
        in_channels: the width of `x`.
        hidden: the width of both layers.
        direct_channels: the width of `direct`.
        directed: see `propagate`.
        root_weight: whether each layer also has weights for the node's own input, as in GraphSAGE.
            The weights of Â then start at zero. The paper has none.
        generator: the source of the first weights, if not torch's global one.
    """

    def __init__(
        self,
        in_channels: int,
        hidden: int = 32,
        direct_channels: int = 0,
        directed: bool = False,
        generator: torch.Generator | None = None,
        root_weight: bool = False,
    ) -> None:
        super().__init__()

        def glorot(rows: int, columns: int) -> nn.Parameter:
            bound = (6 / (rows + columns)) ** 0.5
            return nn.Parameter(
                torch.empty(rows, columns).uniform_(-bound, bound, generator=generator)
            )

        self.directed = directed
        self.weight1, self.bias1 = glorot(in_channels, hidden), nn.Parameter(torch.zeros(hidden))
        self.weight2, self.bias2 = glorot(hidden, hidden), nn.Parameter(torch.zeros(hidden))
        self.output, self.bias = glorot(hidden, 1), nn.Parameter(torch.zeros(1))
        self.direct = nn.Parameter(torch.zeros(direct_channels))
        self.root_weight = root_weight
        if root_weight:
            self.root1, self.weight1 = self.weight1, nn.Parameter(torch.zeros(in_channels, hidden))
            self.root2, self.weight2 = self.weight2, nn.Parameter(torch.zeros(hidden, hidden))

    def forward(self, x: Tensor, edge_index: Tensor, direct: Tensor | None = None) -> Tensor:
        """[nodes, in_channels], [2, edges] and [nodes, direct_channels] to logits, [nodes]."""
        return self.forward_propagated(propagate(x, edge_index, self.directed), direct)

    def forward_propagated(self, graph: Propagation, direct: Tensor | None = None) -> Tensor:
        """The same for a graph that `propagate` has prepared, which is much faster in a loop."""
        first = torch.addmm(self.bias1, graph.inputs, self.weight1)
        first = (first.addmm_(graph.own, self.root1) if self.root_weight else first).relu_()
        second = torch.addmm(
            self.bias2, _Spread.apply(first, graph.matrix, graph.transposed), self.weight2
        )
        if self.root_weight:
            second.addmm_(first.index_select(0, graph.chosen), self.root2)
        logits = second.relu_() @ self.output[:, 0] + self.bias
        return logits if direct is None else logits + direct @ self.direct


class _Spread(torch.autograd.Function):
    """A sparse product whose backward pass uses a transpose made beforehand."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, matrix: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ hidden

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed @ gradient, None, None


def _csr(row: Tensor, column: Tensor, weight: Tensor, rows: int, columns: int) -> Tensor:
    entries = torch.sparse_coo_tensor(
        torch.stack([row, column]), weight, (rows, columns), check_invariants=False
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        matrix = entries.coalesce().to_sparse_csr()
        # The sparse kernels take 32-bit indices, and would otherwise convert them at every call.
        return torch.sparse_csr_tensor(
            matrix.crow_indices().int(),
            matrix.col_indices().int(),
            matrix.values(),
            (rows, columns),
            check_invariants=False,
        )
