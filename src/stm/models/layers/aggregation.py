"""Gathering the messages that edges carry, for each node."""

import torch
from torch import Tensor


def scatter_sum(values: Tensor, index: Tensor, count: int) -> Tensor:
    """Sum the rows of `values` that share an index."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, index, values)


def softmax_mean(scores: Tensor, messages: Tensor, index: Tensor, count: int) -> Tensor:
    """The mean of the messages that share an index, weighted by the softmax of their scores.

    Shapes:
        - input: `scores` is `[edges, heads, 1]` and `messages` is `[edges, heads, channels]`.
        - output: `[count, heads, channels]`. Every index below `count` must occur.
    """
    largest = scores.new_full((count, *scores.shape[1:]), -torch.inf)
    largest.scatter_reduce_(0, index.view(-1, 1, 1).expand_as(scores), scores.detach(), "amax")
    weights = (scores - largest.index_select(0, index)).exp_()
    return scatter_sum(weights * messages, index, count) / scatter_sum(weights, index, count)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[..., replicas, channels]` as `[..., replicas * heads, channels / heads]`."""
    return x if heads == 1 else x.unflatten(-1, (heads, -1)).flatten(-3, -2)


def join_heads(x: Tensor, heads: int) -> Tensor:
    """The inverse of `split_heads`."""
    return x if heads == 1 else x.unflatten(-2, (-1, heads)).flatten(-2)
