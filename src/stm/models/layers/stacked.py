"""Layers that hold several independent replicas of their weights.

Activations are `[nodes, replicas, channels]` and every parameter has the replica first. A model on
its own is one replica; stacking the parameters of many trains them all in the same few operations.
"""

import torch
from torch import Tensor, nn

from stm.models.layers.compiled import kernel_for


class StackedParameter(nn.Parameter):
    """A parameter whose first axis is the replica. Make it with a first axis of length 1.

    Trials train side by side only if all of a network's parameters are of this class.
    """


class StackedLinear(nn.Module):
    """`x W + b`, with its own `W` and `b` for each replica. `Linear` is another name for it.

    Args:
        in_channels: the width of the input.
        out_channels: the width of the output.
        bias: whether there is a `b`.

    Shapes:
        - input: `[nodes, replicas, in_channels]`, or `[nodes, in_channels]` for all replicas.
        - output: `[nodes, replicas, out_channels]`.

    Examples:
        >>> StackedLinear(3, 8)(torch.randn(5, 3)).shape
        torch.Size([5, 1, 8])
    """

    def __init__(self, in_channels: int, out_channels: int, bias: bool = True) -> None:
        super().__init__()
        bound = max(in_channels, 1) ** -0.5
        weight = torch.empty(1, in_channels, out_channels).uniform_(-bound, bound)
        self.weight = StackedParameter(weight)
        self.bias = StackedParameter(torch.zeros(1, out_channels)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        weight, bias = self.weight, self.bias
        if x.dim() == 2:
            out = (x @ weight.transpose(0, 1).flatten(1)).view(len(x), *weight.shape[::2])
        elif kernel := kernel_for(self, "Linear", x):
            return kernel(x)
        else:
            out = torch.bmm(x.transpose(0, 1), weight).transpose(0, 1).contiguous()
        return out if bias is None else out + bias


def shared_dropout(x: Tensor, p: float) -> Tensor:
    """Dropout with one mask for all replicas, so that none depends on which others are there."""
    return x * nn.functional.dropout(torch.ones_like(x[:, :1]), p) if p else x
