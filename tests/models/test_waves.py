"""Waves give what the snapshot-by-snapshot loop gives."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import HeteroData

from stm.models import GAT, STMGNN, TGN, AttentionLSTM, GraphSAGE
from stm.models.batching import waves

TYPES = {"patient": 3, "room": 3}
NETWORKS = {
    "stm_gnn": partial(STMGNN, memory_length=3),
    "deeper": partial(STMGNN, heads=2, layers=2),
    "no_spatial": partial(STMGNN, spatial_augmentation=False),
    "no_temporal": partial(STMGNN, temporal_augmentation=False),
    "lstm": partial(AttentionLSTM, memory_length=3, layers=2),
    "gat": GAT,
    "graphsage": GraphSAGE,
    "tgn": TGN,
}


class History:
    """Random snapshots, some on the same day, that share some of their entities."""

    def __init__(self, seed, snapshots=40):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, 5, snapshots)
        self.snapshot = np.repeat(np.arange(snapshots), sizes)
        self.day = np.sort(rng.integers(snapshots * 2 // 3, size=snapshots))[self.snapshot]
        self.entity = np.concatenate([rng.choice(12, size, replace=False) for size in sizes])
        self.node_type = self.entity % 2
        self.x = rng.normal(size=(len(self.day), 3))
        linked = (self.snapshot[:, None] == self.snapshot) & ~np.eye(len(self.x), dtype=bool)
        self.edges = np.array(np.nonzero(linked & (rng.random(linked.shape) < 0.6)))
        self.weight = torch.from_numpy(rng.normal(size=len(self.x)))

    def windows(self, history, **options):
        x = {name: self.x[self.node_type == code] for code, name in enumerate(TYPES)}
        nodes = self.node_type, self.entity, self.day, self.snapshot
        return list(waves.schedule(x, *nodes, self.edges, history, dtype=torch.float64, **options))

    def step(self, network, number):
        """One snapshot through `forward`, as PyG data: its nodes, and their logits."""
        here = self.snapshot == number
        data = HeteroData(day=int(self.day[here][0]))
        members = {
            name: np.flatnonzero(here & (self.node_type == k)) for k, name in enumerate(TYPES)
        }
        for name, nodes in members.items():
            data[name].x = torch.from_numpy(self.x[nodes])
            data[name].n_id = torch.from_numpy(self.entity[nodes])
            for other, receivers in members.items():
                ends = self.edges[
                    :, np.isin(self.edges[0], nodes) & np.isin(self.edges[1], receivers)
                ]
                local = np.searchsorted(nodes, ends[0]), np.searchsorted(receivers, ends[1])
                data[name, "near", other].edge_index = torch.from_numpy(np.stack(local))
        return np.concatenate(list(members.values())), torch.cat(list(network(data).values()))


def built(name, width=4):
    """At a width of 16, waves run on the compiled kernels. The loop never does."""
    torch.manual_seed(0)
    network = NETWORKS[name](TYPES, hidden_channels=width).double()
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


def gradient(network, loss):
    parts = torch.autograd.grad(
        loss, list(network.parameters()), materialize_grads=True, retain_graph=True
    )
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_and_gradients_equal_the_loops(name, seed):
    history, network = History(seed), built(name, (4, 16)[seed])
    looped = torch.zeros_like(history.weight)
    for number in range(40):
        nodes, logits = history.step(network, number)
        looped[nodes] = logits
    (window,) = history.windows(network.history)
    assert len(window.waves) < len(set(history.day))
    unrolled = next(network.unroll([window]))[:, 0]
    assert_close(unrolled, looped[window.nodes], atol=1e-12, rtol=0)
    assert_close(
        gradient(network, unrolled @ history.weight[window.nodes]),
        gradient(network, looped @ history.weight),
        atol=1e-10,
        rtol=0,
    )


def test_windows_that_are_held_in_half_precision_give_about_the_same():
    network = built("stm_gnn", 16).float()
    windows = History(3).windows(network.history, window_nodes=20, window_levels=4)
    whole, halved = (
        torch.cat(list(network.unroll([window.held_as(*kinds) for window in windows])))
        for kinds in ((torch.float32, torch.int64), (torch.float16, torch.int32))
    )
    assert_close(halved, whole, atol=5e-3, rtol=0)
    assert (halved != whole).any()


@pytest.mark.parametrize("most_nodes", [4, 1000])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_window_keeps_the_memory_and_stops_the_gradients(name, most_nodes, monkeypatch):
    monkeypatch.setattr(waves, "MAX_WINDOW_NODES", most_nodes)
    history, network = History(7), built(name, 4 if most_nodes == 4 else 16)
    windows = history.windows(network.history, window_nodes=min(most_nodes, 20), window_levels=4)
    assert len(windows) > 2
    passes = network.unroll(windows)
    for count, window in enumerate(windows):
        unrolled = next(passes)[:, 0]
        found = gradient(network, unrolled @ history.weight[window.nodes])
        if count not in (1, len(windows) - 1):
            continue
        # In the loop, only this window's snapshots write memory that gradients flow through.
        network.reset_memory()
        looped, inside = torch.zeros_like(history.weight), set(history.snapshot[window.nodes])
        for number in range(max(inside) + 1):
            with torch.set_grad_enabled(number in inside):
                nodes, logits = history.step(network, number)
            if number in inside:
                looped[nodes] = logits
        assert_close(unrolled, looped[window.nodes], atol=1e-12, rtol=0)
        assert_close(found, gradient(network, looped @ history.weight), atol=1e-10, rtol=0)
