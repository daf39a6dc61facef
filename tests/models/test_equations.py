"""Each layer against its equations, or against PyG's or torch's own."""

from math import exp, log, tanh

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, SAGEConv, TGNMemory, TransformerConv
from torch_geometric.nn.models.tgn import IdentityMessage, MeanAggregator

from stm.models import STMGNN, TGN, AttentionLSTM, GraphSAGE
from stm.models.graph_attention import GraphAttention
from stm.models.waves import Wave

# A triangle with a tail, and node 4 on its own.
PAIRS = torch.tensor([[0, 0, 1, 2], [1, 2, 2, 3]])
EDGES = torch.cat([PAIRS, PAIRS.flip(0)], dim=1)
LOOPS = torch.arange(5).expand(2, -1)
LOOPED = torch.cat([EDGES, LOOPS], dim=1)
WAVE = Wave(*LOOPED, vacant=torch.zeros(1, 5, 1), elapsed=torch.zeros(5, 1, 1))


@pytest.fixture(autouse=True)
def _seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def randomised(module):
    for parameter in module.parameters():
        parameter.normal_(std=0.5)
    return module


def copy_linear(ours, weight, bias=None):
    ours.weight[0] = weight.t()
    if bias is not None:
        ours.bias[0] = bias


@pytest.mark.parametrize("spatial", [True, False])
@pytest.mark.parametrize("temporal", [True, False])
def test_stm_gnn_follows_its_equations_over_three_days(spatial, temporal):
    model = STMGNN(1, 1, 2, spatial, temporal).double()
    weights = {
        "embeddings.0.weight": [2.0],
        "embeddings.0.bias": [-0.5],
        "message_passing.message.weight": [0.7],
        "message_passing.message.bias": [0.1],
        "message_passing.score.weight": [0.9, -0.4],
        "attention.query.weight": [0.6],
        "attention.value.weight": [0.8],
        "attention.value.bias": [-0.2],
        "head.weight": [1.5, -1.1],
        "head.bias": [0.3],
    }
    for name, values in weights.items():
        model.get_parameter(name).view(-1)[:] = torch.tensor(values, dtype=torch.float64)

    def softmax_mean(scores, values):
        return sum(exp(s) * v for s, v in zip(scores, values, strict=True)) / sum(map(exp, scores))

    z, memory = dict.fromkeys(range(3), 0.0), {node: [] for node in range(3)}
    for day, features in enumerate([{0: 1.0, 1: -0.3}, {1: 0.4, 2: -1.0}, {0: 0.2, 1: 0.9}]):
        x = {node: 2 * value - 0.5 for node, value in features.items()}
        heard = {node: x[node] + z[node] * temporal for node in x}
        expected = []
        for node in x:
            scores = [0.9 * h - 0.4 * heard[node] for h in heard.values()]
            mean = softmax_mean([max(s, 0.2 * s) for s in scores], heard.values())
            s = 0.7 * mean + 0.1
            s = s if s > 0 else exp(s) - 1
            memory[node] = entries = [x[node] + s * spatial, *memory[node]][:2]
            match = [m * 0.6 * entries[0] - 2 * log(age) for age, m in enumerate(entries, 1)]
            z[node] = tanh(0.8 * softmax_mean(match, entries) - 0.2)
            expected.append(1.5 * z[node] - 1.1 * s + 0.3)
        snapshot = Data(
            x=torch.tensor([[value] for value in features.values()], dtype=torch.float64),
            edge_index=torch.tensor([[0, 1], [1, 0]]),
            n_id=torch.tensor(list(features)),
            day=day,
        )
        assert model(snapshot).tolist() == pytest.approx(expected, abs=1e-7)


def test_graph_attention_equals_gatconv():
    theirs, ours, x = randomised(GATConv(3, 3)), GraphAttention(3), torch.randn(5, 3)
    copy_linear(ours.message, theirs.lin.weight, theirs.bias)
    copy_linear(ours.score, torch.cat([theirs.att_src[0], theirs.att_dst[0]]) @ theirs.lin.weight)
    assert_close(ours(x[:, None], *LOOPED)[:, 0], theirs(x, EDGES))


def test_graphsage_equals_sageconv():
    theirs, ours, x = randomised(SAGEConv(3, 3)), GraphSAGE(3, 3, layers=1), torch.randn(5, 3)
    weight = torch.cat([theirs.lin_r.weight, theirs.lin_l.weight], dim=1)
    copy_linear(ours.layers[0], weight, theirs.lin_l.bias)
    found = ours.step(x[:, None], WAVE, None, None).out[:, 0]
    assert_close(found, torch.nn.functional.elu(theirs(x, EDGES)))


def test_the_lstm_equals_lstmcell():
    theirs, ours = randomised(torch.nn.LSTMCell(3, 3)), AttentionLSTM(3, 3)
    weight = torch.cat([theirs.weight_ih, theirs.weight_hh], dim=1)
    bias = theirs.bias_ih + theirs.bias_hh
    gates = [*range(6), *range(9, 12)]
    copy_linear(ours.gates, weight[gates], bias[gates])
    copy_linear(ours.candidate, weight[6:9], bias[6:9])
    x, state = torch.randn(5, 3), torch.randn(5, 6)
    found = ours.step(x[:, None], WAVE, torch.zeros(0, 5, 1, 3), state[:, None]).state[:, 0]
    assert_close(found, torch.cat(theirs(x, state.chunk(2, dim=1)), dim=1))


def test_tgn_equals_pygs_memory_and_transformerconv_over_three_days():
    ours = randomised(TGN(3, 3, time_channels=2))
    memory = TGNMemory(5, 3, 3, 2, IdentityMessage(3, 3, 2), MeanAggregator())
    randomised(memory).eval()
    conv = randomised(TransformerConv(3, 3, edge_dim=2))
    ours.frequency[0], ours.phase[0] = memory.time_enc.lin.weight[:, 0], memory.time_enc.lin.bias
    copy_linear(ours.from_message, memory.gru.weight_ih, memory.gru.bias_ih)
    copy_linear(ours.from_memory, memory.gru.weight_hh, memory.gru.bias_hh)
    for name in ("query", "key", "value", "skip", "edge"):
        layer = getattr(conv, f"lin_{name}")
        copy_linear(getattr(ours, name), layer.weight, layer.bias)
    copy_linear(ours.embeddings[0], torch.eye(3), torch.zeros(3))
    memory.reset_state()

    for day in (0, 2, 7):
        x = torch.randn(5, 3)
        state, last = memory(torch.arange(5))
        age = memory.time_enc((day - last[LOOPED[0]]).float())
        embedded = torch.nn.functional.elu(conv(x + state, LOOPED, age))
        expected = embedded @ ours.head.weight[0, :, 0] + ours.head.bias[0]
        assert_close(ours(Data(x=x, edge_index=EDGES, day=day)), expected)
        # PyG gives each event to both its ends, so a loop counts twice; so must every edge.
        source, destination = LOOPED
        memory.update_state(source, destination, torch.full_like(source, day), x[LOOPED].sum(0))
