import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv

from stm.models.gcn import GCN, propagate


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(0, 40), st.integers(1, 3))
def test_outputs_and_gradients_equal_gcnconv(seed, nodes, edges, layers):
    torch.manual_seed(seed)
    x = hidden = torch.randn(nodes, 3, dtype=torch.double, requires_grad=True)
    edge_index, model = torch.randint(nodes, (2, edges)), GCN(3, 4, layers=layers).double()
    convs = [GCNConv(4 if k else 3, 4).double() for k in range(layers)]
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    for k, conv in enumerate(convs, 1):
        weight, bias = model.get_parameter(f"weight{k}"), model.get_parameter(f"bias{k}")
        conv.load_state_dict({"lin.weight": weight.T, "bias": bias})
        hidden = conv(hidden, edge_index).relu()

    ours, theirs = model(x, edge_index), hidden @ model.output[:, 0] + model.bias
    torch.testing.assert_close(ours, theirs)
    our_x, our_weight = torch.autograd.grad(ours.sin().sum(), [x, model.weight1])
    their_x, their_weight = torch.autograd.grad(theirs.sin().sum(), [x, convs[0].lin.weight])
    torch.testing.assert_close((our_x, our_weight), (their_x, their_weight.T))


def test_a_directed_graph_takes_the_mean_over_senders():
    x = torch.tensor([[3.0], [6.0], [12.0]])
    graph = propagate(x, torch.tensor([[0, 0, 1], [1, 2, 2]]), directed=True)
    torch.testing.assert_close(graph.inputs[:, 0], torch.tensor([3, 4.5, 7]))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("chosen", [[17, 3, 29], []])
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_chosen_nodes_get_the_outputs_of_the_whole_graph(directed, chosen, layers):
    torch.manual_seed(0)
    x, edge_index = torch.randn(30, 3), torch.randint(30, (2, 60))
    model = GCN(3, directed=directed, root_weight=True, layers=layers)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    nodes = torch.tensor(chosen, dtype=torch.long)
    part = model.forward_propagated(propagate(x, edge_index, directed, nodes, layers))
    torch.testing.assert_close(part, model(x, edge_index)[nodes])


def test_it_learns_in_a_users_own_loop():
    torch.manual_seed(0)
    data = Data(x=torch.randn(200, 2), edge_index=torch.arange(200).view(2, 100))
    source, target = data.edge_index
    label = (data.x[source, 0] + data.x[target, 0] > 0).float()
    model = GCN(2, directed=True)
    optimiser = torch.optim.Adam(model.parameters(), 0.05)
    for _ in range(60):
        optimiser.zero_grad()
        logits = model(data.x, data.edge_index)[target]
        torch.nn.functional.binary_cross_entropy_with_logits(logits, label).backward()
        optimiser.step()
    assert ((logits > 0) == label).float().mean() > 0.9
