"""Attention over a node's own memory."""

import torch
from torch import Tensor, nn

from stm.models.layers.aggregation import join_heads, split_heads
from stm.models.layers.compiled import kernel_for
from stm.models.layers.stacked import StackedLinear, StackedParameter
from stm.models.options import check_heads


class MemoryAttention(nn.Module):
    r"""The newest entry $m_0$ attends to the last `length` entries, itself included:

    $$z = \tanh(b + V \sum_l \mathrm{softmax}_l(m_l^T A m_0 / \sqrt{d} + r_l) m_l)$$

    $A$ stands for the product of the usual query and key weights, and $V$ is applied after the
    sum, so old entries are never projected again. $r$ is a learnt preference by recency. The
    `tanh` bounds what the temporal augmentation feeds back.

    Args:
        channels: the width of an entry and of the output.
        length: the most entries that a node has, the newest included.
        heads: each takes the sum over its own $d$ = `channels / heads` channels of the entries.

    Shapes:
        - input: `entry` is `[nodes, replicas, channels]`; `past` is
          `[k, nodes, replicas, channels]`, newest first; `vacant` is `[k + 1, nodes, 1]`, 0 where
          there is an entry and -inf where not.
        - output: `[nodes, replicas, channels]`.

    Examples:
        >>> entry, past = torch.randn(5, 1, 8), torch.randn(2, 5, 1, 8)
        >>> MemoryAttention(8, length=3, heads=2)(entry, past, torch.zeros(3, 5, 1)).shape
        torch.Size([5, 1, 8])
    """

    def __init__(self, channels: int, length: int, heads: int = 1) -> None:
        super().__init__()
        self.heads = check_heads(heads, channels)
        self.query = StackedLinear(channels, channels, bias=False)
        self.value = StackedLinear(channels, channels)
        # On the meta device, where saved shapes are checked, arithmetic would import torch.compile.
        self.recency = StackedParameter(torch.empty(1, length * heads))
        if not self.recency.is_meta:
            self.recency.data = -2 * torch.arange(1, length + 1).log().repeat(1, heads)

    def forward(self, entry: Tensor, past: Tensor, vacant: Tensor) -> Tensor:
        if kernel := kernel_for(self, "MemoryAttention", entry):
            return kernel(entry, past, vacant)
        memory = split_heads(torch.cat([entry.unsqueeze(0), past]), self.heads)
        prior = vacant + split_heads(self.recency, self.heads).t()[: len(memory), None]
        match = (memory * split_heads(self.query(entry), self.heads)).sum(3)
        weights = prior.add(match, alpha=memory.shape[3] ** -0.5).softmax(0)
        return self.value(join_heads((weights.unsqueeze(3) * memory).sum(0), self.heads)).tanh()
