"""Finding out, on made-up snapshots, how a network of the user's own can be trained."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import torch
from torch import Tensor

from stm.errors import InputError
from stm.models.layers import StackedParameter
from stm.models.layers.ordinary import adapt_layers, wants_matrix
from stm.models.snapshot_network import SnapshotNetwork


def built(kind: Any, architecture: Mapping[str, Any]) -> Any:
    """A network with random weights that is ready to train."""
    network = kind(**architecture)
    adapt_layers(network, replica_axis=False)
    examine(network, architecture["in_channels"])
    return network


def examine(network: Any, in_channels: Mapping[str, int]) -> None:
    """Give lazy layers their shapes, set `stackable`, and refuse what would break the time rule."""
    network.stackable = (
        type(network).forward is SnapshotNetwork.forward
        and network.stackable
        and all(isinstance(p, StackedParameter) and p.requires_grad for p in network.parameters())
        and not (any(map(wants_matrix, network.modules())) or list(network.buffers()))
    )
    if network.stackable and type(network).__module__.startswith("stm."):
        return  # The tests cover our own, and the trial below would cost them PyG's import.
    training, found = network.training, []
    for shift in (0, 0, 5):  # In the first pass, lazy layers draw their weights.
        with torch.random.fork_rng(devices=[]):
            found.append(_linked_logits(network.eval(), in_channels, shift))
    if not torch.allclose(found[1], found[2], atol=1e-4, equal_nan=True):
        raise InputError(
            f"{type(network).__name__} lets a node hear from nodes that have no edge to it. Those "
            "may be of later days, or have arrived after 00:00, so it would break the time rule.\n"
            "Pool along edge_index, and normalise each node by itself (torch.nn.LayerNorm, or "
            "PyG's with mode='node') or by running statistics (torch.nn.BatchNorm1d)."
        )
    if network.stackable:
        # Replicas would share out any random numbers, and so depend on each other.
        before = torch.get_rng_state()
        _linked_logits(network.train(), in_channels, 0)
        network.stackable = torch.equal(before, torch.get_rng_state())
    network.train(training)


def call_if_present(network: Any, method: str) -> None:
    if hasattr(network, method):
        getattr(network, method)()


def _linked_logits(network: Any, in_channels: Mapping[str, int], shift: float) -> Tensor:
    """Two days' logits of two linked nodes of each type, beside a guest that is `shift`ed."""
    from torch_geometric.data import HeteroData

    logits, generator = [torch.zeros(0)], torch.Generator().manual_seed(0)
    call_if_present(network, "reset_memory")
    for day in range(2):
        snapshot = HeteroData(day=day)
        for name, width in in_channels.items():
            x = torch.randn(3, width, generator=generator)
            x[2] += shift * torch.randn(width, generator=generator)
            snapshot[name].update({"x": x, "n_id": torch.arange(3), "row": torch.full([3], -1)})
        for pair in product(in_channels, repeat=2):
            if "clinical" in pair:
                snapshot[pair[0], "near", pair[1]].edge_index = torch.tensor([[0, 1, 0], [1, 0, 2]])
        with torch.no_grad():
            out = network(snapshot)
        found = [out.get(name) for name in in_channels] if isinstance(out, Mapping) else []
        logits += [each.flatten()[:2] for each in found if each is not None and each.numel() == 3]
    call_if_present(network, "reset_memory")
    return torch.cat(logits)
