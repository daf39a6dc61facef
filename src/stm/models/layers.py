"""Layers that hold several independent replicas of their weights.

Activations are `[nodes, replicas, channels]` and every parameter has the replica first. A model on
its own is one replica; stacking the parameters of many trains them all in the same few operations.
"""

import torch
from torch import Tensor, nn


def uniform(*shape: int, bound: float) -> nn.Parameter:
    """A parameter of one replica."""
    return nn.Parameter(torch.empty(1, *shape).uniform_(-bound, bound))


class Linear(nn.Module):
    """`x W + b` for each replica. An input of `[nodes, channels]` is shared by all replicas."""

    def __init__(self, in_channels: int, out_channels: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = uniform(in_channels, out_channels, bound=max(in_channels, 1) ** -0.5)
        self.bias = nn.Parameter(torch.zeros(1, out_channels)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight
        replicas, _, channels = weight.shape
        if x.dim() == 2:
            out = (x @ weight.transpose(0, 1).flatten(1)).view(len(x), replicas, channels)
        else:
            out = torch.bmm(x.transpose(0, 1), weight).transpose(0, 1).contiguous()
        return out if self.bias is None else out + self.bias


def total_by(values: Tensor, index: Tensor, count: int) -> Tensor:
    """Sum the rows of `values` that share an index."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, index, values)


def attend(scores: Tensor, messages: Tensor, receiver: Tensor, count: int) -> Tensor:
    """Each receiver's mean of its messages, weighted by the softmax of their scores."""
    # Bounding the scores keeps `exp` finite, for less than finding each receiver's maximum costs.
    weights = scores.clamp(-40, 40).exp()
    return total_by(weights * messages, receiver, count) / total_by(weights, receiver, count)
