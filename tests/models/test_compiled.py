"""The kernels give what the layers' own definitions give."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from stm.models.layers import GraphAttention, Linear, MemoryAttention
from stm.models.layers.compiled import compiled_layers
from stm.training.policy import Policy
from stm.training.replicas import Replicas


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["linear", "graph", "memory"])
def test_outputs_and_gradients(kind, seed):
    rng, _ = np.random.default_rng(seed), torch.manual_seed(seed)
    nodes, replicas, heads = (0, 1, 7, 133)[seed % 4], int(rng.integers(1, 4)), 1 + seed % 3
    width, depth = 8 * heads * int(rng.integers(1, 3)), int(rng.integers(1, 4))
    build = {
        "linear": lambda: Linear(width, (3, 16, 1)[seed % 3], bias=seed % 2),
        "graph": lambda: GraphAttention(width, heads),
        "memory": lambda: MemoryAttention(width, 4, heads),
    }[kind]
    stack = Replicas([build() for _ in range(replicas)], [Policy()] * replicas)
    stack.weights += 0.3 * torch.randn_like(stack.weights)
    x, past = (torch.randn(*k, nodes, replicas, width, requires_grad=True) for k in ((), (depth,)))
    edges = torch.cat(
        [torch.arange(nodes).expand(2, -1), torch.randint(nodes or 1, (2, 3 * nodes))], 1
    )
    vacant = (torch.arange(depth + 1)[:, None, None] <= torch.randint(4, (nodes, 1))).log()
    more = {"linear": (), "graph": (edges, seed % 5 < 2), "memory": (past, vacant)}[kind]

    found = []
    for context in (nullcontext, compiled_layers):
        with context():  # Twice, as the waves of a window call it.
            out = stack.network(x, *more) * stack.network(2 * x, *more)
        inputs = [x, past, *stack.network.parameters()]
        found.append([out, *torch.autograd.grad(out.sin().sum(), inputs, materialize_grads=True)])
    assert "_Call" in out.grad_fn.next_functions[0][0].name()
    for ours, theirs in zip(*found, strict=True):
        assert_close(ours, theirs, rtol=0, atol=2e-4 * max([1, *theirs.abs().flatten().tolist()]))


@pytest.mark.parametrize("node", [-1, 3])
def test_an_edge_to_no_node_is_refused(node):
    with compiled_layers(), pytest.raises(IndexError):
        GraphAttention(8)(torch.randn(3, 1, 8), torch.tensor([[0], [node]]))
