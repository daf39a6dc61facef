"""Each layer against its equations, or against PyG's or torch's own."""

from math import exp, log, tanh

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, SAGEConv, TGNMemory, TransformerConv
from torch_geometric.nn.models.tgn import IdentityMessage, MeanAggregator

from stm.errors import InputError
from stm.models import GAT, GCN, STMGNN, TGN, AttentionLSTM, GraphSAGE
from stm.models.batching.waves import Wave
from stm.models.layers import GraphAttention, MemoryAttention

# A triangle with a tail, and node 4 on its own.
PAIRS = torch.tensor([[0, 0, 1, 2], [1, 2, 2, 3]])
EDGES = torch.cat([PAIRS, PAIRS.flip(0)], dim=1)
LOOPS = torch.arange(5).expand(2, -1)
LOOPED = torch.cat([EDGES, LOOPS], dim=1)
WAVE = Wave(LOOPED, vacant=torch.zeros(1, 5, 1), elapsed=torch.zeros(5, 1, 1))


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


@pytest.mark.parametrize("heads", [1, 2, 3])
@pytest.mark.parametrize("scale", [1, 1000])
def test_graph_attention_equals_gatconv_even_with_huge_scores(heads, scale):
    theirs, ours = randomised(GATConv(6, 6 // heads, heads)), GraphAttention(6, heads)
    theirs, ours, x = theirs.double(), ours.double(), scale * torch.randn(5, 6).double()
    copy_linear(ours.message, theirs.lin.weight, theirs.bias)
    attention = torch.stack([theirs.att_src[0], theirs.att_dst[0]], dim=1)
    copy_linear(ours.score, (attention @ theirs.lin.weight.view(heads, -1, 6)).flatten(0, 1))
    assert_close(ours(x[:, None], LOOPED)[:, 0], theirs(x, EDGES))


def test_memory_attention_equals_multiheadattention():
    theirs, ours = torch.nn.MultiheadAttention(6, 2), randomised(MemoryAttention(6, 4, heads=2))
    theirs.in_proj_weight[:] = torch.cat([ours.query.weight[0].T, torch.eye(6), torch.eye(6)])
    theirs.out_proj.weight[:], theirs.out_proj.bias[:] = ours.value.weight[0].T, ours.value.bias[0]
    memory, vacant = torch.randn(3, 5, 6), torch.zeros(3, 5, 1)
    vacant[2, :2] = -torch.inf
    recency = ours.recency.view(2, 1, 4)[..., :3].repeat(5, 1, 1)
    expected, _ = theirs(memory[:1], memory, memory, vacant[..., 0].T, attn_mask=recency)
    found = ours(memory[0, :, None], memory[1:, :, None], vacant)
    assert_close(found[:, 0], expected[0].tanh())


def test_graphsage_equals_sageconv():
    theirs, ours, x = randomised(SAGEConv(3, 3)), GraphSAGE(3, 3, layers=1), torch.randn(5, 3)
    weight = torch.cat([theirs.lin_r.weight, theirs.lin_l.weight], dim=1)
    copy_linear(ours.layers[0], weight, theirs.lin_l.bias)
    found = ours.step(x[:, None], WAVE, None, None).out[:, 0]
    assert_close(found, torch.nn.functional.elu(theirs(x, EDGES)))


@pytest.mark.parametrize("layers", [1, 2])
def test_the_lstm_equals_torchs(layers):
    theirs, ours = randomised(torch.nn.LSTM(3, 3, layers)), AttentionLSTM(3, 3, layers=layers)
    for layer, (ih, hh, *biases) in zip([ours, *ours.deeper], theirs.all_weights, strict=True):
        weight, bias, gates = torch.cat([ih, hh], dim=1), sum(biases), [*range(6), *range(9, 12)]
        copy_linear(layer.gates, weight[gates], bias[gates])
        copy_linear(layer.candidate, weight[6:9], bias[6:9])
    x, state = torch.randn(5, 3), torch.randn(5, layers, 2, 3)
    found = ours.step(x[:, None], WAVE, torch.zeros(0, 5, 1, 3), state.view(5, 1, -1)).state
    _, expected = theirs(x[None], tuple(state.permute(2, 1, 0, 3).contiguous()))
    assert_close(found.view_as(state).permute(2, 1, 0, 3), torch.stack(expected))


@pytest.mark.parametrize(("heads", "layers"), [(1, 1), (2, 2)])
def test_tgn_equals_pygs_memory_and_transformerconv_over_three_days(heads, layers):
    ours = randomised(TGN(6, 6, time_channels=2, heads=heads, layers=layers))
    memory = TGNMemory(5, 6, 6, 2, IdentityMessage(6, 6, 2), MeanAggregator())
    randomised(memory).eval()
    convs = [randomised(TransformerConv(6, 6 // heads, heads, edge_dim=2)) for _ in range(layers)]
    ours.frequency[0], ours.phase[0] = memory.time_enc.lin.weight[:, 0], memory.time_enc.lin.bias
    copy_linear(ours.from_message, memory.gru.weight_ih, memory.gru.bias_ih)
    copy_linear(ours.from_memory, memory.gru.weight_hh, memory.gru.bias_hh)
    for own, conv in zip([ours, *ours.deeper], convs, strict=True):
        for name in ("query", "key", "value", "skip", "edge"):
            layer = getattr(conv, f"lin_{name}")
            copy_linear(getattr(own, name), layer.weight, layer.bias)
    copy_linear(ours.embeddings[0], torch.eye(6), torch.zeros(6))
    memory.reset_state()

    for day in (0, 2, 7):
        x = torch.randn(5, 6)
        state, last = memory(torch.arange(5))
        age = memory.time_enc((day - last[LOOPED[0]]).float())
        embedded = x + state
        for conv in convs:
            embedded = torch.nn.functional.elu(conv(embedded, LOOPED, age))
        expected = embedded @ ours.head.weight[0, :, 0] + ours.head.bias[0]
        assert_close(ours(Data(x=x, edge_index=EDGES, day=day)), expected)
        # PyG gives each event to both its ends, so a loop counts twice; so must every edge.
        source, destination = LOOPED
        memory.update_state(source, destination, torch.full_like(source, day), x[LOOPED].sum(0))


@pytest.mark.parametrize("network", [STMGNN, AttentionLSTM, GAT, GraphSAGE, TGN, GCN])
def test_dropout_acts_in_training_only(network):
    x, plain, dropping = torch.randn(5, 3), network(3), network(3, dropout=0.5)
    dropping.load_state_dict(plain.state_dict())
    inputs = (x, EDGES) if network is GCN else (Data(x, EDGES), False)
    assert not torch.allclose(dropping(*inputs), plain(*inputs))
    assert_close(dropping.eval()(*inputs), plain(*inputs))


@pytest.mark.parametrize("network", [STMGNN, AttentionLSTM, GAT, TGN])
def test_unsound_options_are_refused(network):
    wrong = {"heads": [0, 3, 10**9], "layers": [0, 1.5, None], "dropout": [1, -0.1, "half"]}
    for name, values in wrong.items():
        for value in values:
            with pytest.raises(InputError, match=f"model.{name} is {value}"):
                network(3, **{name: value})
