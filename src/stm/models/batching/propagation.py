"""The part of a graph convolution that no weight changes."""

import warnings
from typing import Any, NamedTuple

import torch
from torch import Tensor


class Hop(NamedTuple):
    """A layer after the first.

    Attributes:
        matrix: Â, for this layer's nodes and the last one's, as CSR. [receivers, senders]
        transposed: the same transposed, for the backward pass.
        own: each receiver's position among the senders.
    """

    matrix: Tensor
    transposed: Tensor
    own: Tensor


class Propagation(NamedTuple):
    """All of a GCN's work that does not depend on its weights, done once for every epoch.

    Attributes:
        inputs: ÂX, for the nodes of the first layer: all that the chosen nodes hear from.
        own: X itself, for the same nodes.
        hops: the later layers, of which the last has only the chosen nodes.
    """

    inputs: Tensor
    own: Tensor
    hops: list[Hop]

    def to(self, device: torch.device | str) -> "Propagation":
        hops = [Hop(*(tensor.to(device) for tensor in hop)) for hop in self.hops]
        return Propagation(self.inputs.to(device), self.own.to(device), hops)


def propagate(
    x: Tensor,
    edge_index: Tensor,
    directed: bool = False,
    nodes: Tensor | None = None,
    layers: int = 2,
) -> Propagation:
    """Prepare a graph for `GCN.forward_propagated`. A loop is added to each node.

    Args:
        x: `[nodes, in_channels]`.
        edge_index: `[2, edges]`.
        directed: whether Â is D^-1 A, the mean over senders, rather than D^-1/2 A D^-1/2 as in
            PyG's `GCNConv`.
        nodes: those to give outputs for; by default all.
        layers: as many as the GCN has.

    Examples:
        >>> x, edge_index = torch.tensor([[2.0], [4.0]]), torch.tensor([[0], [1]])
        >>> propagate(x, edge_index, directed=True).inputs.tolist()
        [[2.0], [3.0]]
    """
    everyone = torch.arange(len(x), device=x.device)
    source, target = torch.cat(
        [edge_index[:, edge_index[0] != edge_index[1]], everyone.expand(2, -1)], dim=1
    )
    degree = torch.bincount(target, minlength=len(x)).to(x.dtype)
    weight = degree[target].reciprocal() if directed else (degree[source] * degree[target]).rsqrt()

    def positions(among: Tensor) -> Tensor:
        return torch.full_like(everyone, -1).index_copy(0, among, everyone[: len(among)])

    def edges_into(chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        row = positions(chosen)[target]
        kept = row >= 0
        return row[kept], source[kept], weight[kept]

    chosen, hops = everyone if nodes is None else nodes, []
    for _ in range(layers - 1):
        row, senders, values = edges_into(chosen)
        heard, column = senders.unique(return_inverse=True)
        matrix = _csr(row, column, values, len(chosen), len(heard))
        transposed = _csr(column, row, values, len(heard), len(chosen))
        hops.append(Hop(matrix, transposed, positions(heard)[chosen]))
        chosen = heard
    inputs = x.new_zeros(len(chosen), x.shape[1])
    matrix = _csr(*edges_into(chosen), len(chosen), len(x))
    # `@` would hold its result twice.
    inputs = matrix @ x if x.requires_grad else torch.addmm(inputs, matrix, x, out=inputs)
    return Propagation(inputs, x[chosen], hops[::-1])


class Spread(torch.autograd.Function):
    """A sparse product whose backward pass uses a transpose made beforehand."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, matrix: Tensor, transposed: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ hidden

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed @ gradient, None, None


def _csr(row: Tensor, column: Tensor, weight: Tensor, *size: int) -> Tensor:
    indices = torch.stack([row, column])
    entries = torch.sparse_coo_tensor(indices, weight, size, check_invariants=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        matrix = entries.coalesce().to_sparse_csr()
        # The sparse kernels take 32-bit indices, and would otherwise convert them at every call.
        starts, columns = matrix.crow_indices().int(), matrix.col_indices().int()
        return torch.sparse_csr_tensor(
            starts, columns, matrix.values(), size, check_invariants=False
        )
