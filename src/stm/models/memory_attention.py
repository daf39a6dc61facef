"""Attention over a node's own memory."""

import torch
from torch import Tensor, nn

from stm.models.layers import Linear


class MemoryAttention(nn.Module):
    r"""The newest entry :math:`m_0` attends to the last `length` entries, itself included:

    .. math:: z = \tanh(b + V \sum_l \mathrm{softmax}_l(m_l^T A m_0 / \sqrt{d} + r_l) m_l)

    `A` stands for the product of the usual query and key weights, and `V` is applied after the
    sum, so old entries are never projected again. `r` is a learnt preference by recency. The
    `tanh` bounds what the temporal augmentation feeds back.

    Shapes: `entry` is `[nodes, replicas, channels]`; `past` is `[k, nodes, replicas, channels]`,
    newest first; `vacant` is `[k + 1, nodes, 1]`, 0 where there is an entry and -inf where not.
    """

    def __init__(self, channels: int, length: int) -> None:
        super().__init__()
        self.query = Linear(channels, channels, bias=False)
        self.value = Linear(channels, channels)
        self.recency = nn.Parameter(-torch.arange(length).add(1).log().unsqueeze(0) * 2)

    def forward(self, entry: Tensor, past: Tensor, vacant: Tensor) -> Tensor:
        memory = torch.cat([entry.unsqueeze(0), past])
        prior = vacant + self.recency[:, : len(memory)].t().unsqueeze(1)
        match = (memory * self.query(entry)).sum(3)
        weights = prior.add(match, alpha=entry.shape[2] ** -0.5).softmax(0)
        return self.value((weights.unsqueeze(3) * memory).sum(0)).tanh()
