"""What all snapshot models share: embedding, memory, read-out, and the two ways to run them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from stm.models.layers import Linear
from stm.models.memory import Memory
from stm.models.tape import Tape
from stm.models.waves import Wave, Window

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData


class Step(NamedTuple):
    """What a model makes of a wave; each is `[nodes, replicas, channels]`."""

    out: Tensor
    entry: Tensor
    state: Tensor


class SnapshotNetwork(nn.Module):
    """A model is its `step`. `forward` applies it to one PyG snapshot, `unroll` to waves.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of the embedding.
        out_channels: the width of `Step.out`, which the read-out turns into a logit.
        history: how many earlier entries a node reads; 0 for a model with no memory.
        entry_channels, state_channels: the widths of `Step.entry` and `Step.state`.
    """

    uses_graph: ClassVar[bool] = True
    uses_node_types: ClassVar[bool] = True

    def __init__(
        self,
        in_channels: int | Mapping[str, int],
        hidden_channels: int,
        out_channels: int,
        history: int = 0,
        entry_channels: int = 0,
        state_channels: int = 0,
    ) -> None:
        super().__init__()
        widths = {"node": in_channels} if isinstance(in_channels, int) else dict(in_channels)
        self.in_channels, self.history = widths, history
        self.entry_channels, self.state_channels = entry_channels, state_channels
        if self.uses_node_types:
            self.embeddings = nn.ModuleList(Linear(n, hidden_channels) for n in widths.values())
        elif len(set(widths.values())) == 1:
            self.embeddings = nn.ModuleList([Linear(max(widths.values()), hidden_channels)])
        else:
            raise ValueError("This model is blind to node types, so all need the same features.")
        self.head = Linear(out_channels, len(self.embeddings))
        self.memory = Memory(history)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        """Args:
        x: embedded features, `[nodes, replicas, hidden_channels]`.
        past: earlier entries, newest first, `[k, nodes, replicas, entry_channels]`.
        state: the last state, or zeros. `Step.state` must depend on it or on `past`.
        """
        raise NotImplementedError

    def forward(self, snapshot: "HeteroData | Data", write: bool = True) -> Any:
        """Logits for each node type (or, for plain `Data`, for each node), and remember the nodes.

        A snapshot has `x` and `edge_index`; `n_id` names each node's entity, and is by default its
        position. Snapshots with the same `day` (or `time`) do not read each other's memory.

        Args:
            write: whether to add the snapshot to the memory.
        """
        plain = not hasattr(snapshot, "node_types")
        stores = {"node": snapshot} if plain else dict(snapshot.node_items())
        if unexpected := set(stores) - set(self.in_channels):
            raise ValueError(f"in_channels has no entry for the node types {sorted(unexpected)}.")
        x = {name: stores[name].x for name in self.in_channels if name in stores}
        sizes = [len(features) for features in x.values()]
        offset = {name: sum(sizes[:k]) for k, name in enumerate(x)}
        like = self.head.weight

        linked = {("node", "", "node"): snapshot} if plain else dict(snapshot.edge_items())
        edges = torch.cat(
            [
                torch.zeros(2, 0, dtype=torch.long, device=like.device),
                *(
                    store.edge_index + store.edge_index.new_tensor([[offset[a]], [offset[b]]])
                    for (a, _, b), store in linked.items()
                    if "edge_index" in store
                ),
            ],
            dim=1,
        )
        loops = torch.arange(sum(sizes), device=like.device).expand(2, -1)
        sender, receiver = torch.cat([edges[:, edges[0] != edges[1]], loops], dim=1)

        entities = [
            (name, n_id)
            for name, size in zip(x, sizes, strict=True)
            for n_id in (stores[name].n_id.tolist() if "n_id" in stores[name] else range(size))
        ]
        self.memory.move_to(getattr(snapshot, "day", getattr(snapshot, "time", None)))
        past, state, vacant, elapsed = self.memory.read(
            entities, like, self.entry_channels, self.state_channels
        )
        step = self.step(self._embed(x), Wave(sender, receiver, vacant, elapsed), past, state)
        if write:
            self.memory.write(entities, step.entry, step.state)
        codes = [
            code for code, name in enumerate(self.in_channels) for _ in range(len(x.get(name, ())))
        ]
        logits = self.read_out(step.out, sender.new_tensor(codes)).squeeze(1)
        return logits if plain else dict(zip(x, logits.split(sizes), strict=True))

    def reset_memory(self) -> None:
        """Forget every entity, as at the start of an epoch."""
        self.memory.reset()

    def detach_memory(self) -> None:
        """Keep the memory but stop gradients here; call it after each `backward`."""
        self.memory.detach()

    def tape(self, nodes: int) -> Tape:
        """An empty memory for unrolling windows that hold `nodes` nodes in all."""
        return Tape(nodes, self.head.weight, self.entry_channels, self.state_channels)

    def unroll(self, window: Window, tape: Tape) -> Tensor:
        """`[nodes, replicas]` logits. Windows go in order, each backward before the next."""
        return self.read_out(self.represent(window, tape), window.node_type)

    def represent(self, window: Window, tape: Tape) -> Tensor:
        """As `unroll`, but `Step.out` in place of the logits."""
        x = self._embed(window.x).index_select(0, window.order)
        if not self.history:
            return self.step(x, window.waves[0], x, x).out
        past, state = tape.open(window)
        outs = []
        sizes = [slots.stop - slots.start for slots in window.slots]
        for k, part in enumerate(x.split(sizes)):
            out, entry, state = self.step(
                part, window.waves[k], past.to(x.dtype), state.to(x.dtype)
            )
            outs.append(out)
            if k + 1 < len(sizes):
                past, state = tape.advance(window.slots[k], entry, state, window.slots[k + 1])
        tape.write(window.slots[-1], entry, state)
        return torch.cat(outs)

    def _embed(self, x: Mapping[str, Tensor]) -> Tensor:
        if not self.uses_node_types:
            return self.embeddings[0](torch.cat(list(x.values())))
        layers = zip(self.in_channels, self.embeddings, strict=True)
        return torch.cat([layer(x[name]) for name, layer in layers if name in x])

    def read_out(self, out: Tensor, node_type: Tensor) -> Tensor:
        logits = self.head(out)
        if self.uses_node_types:
            logits = logits.gather(2, node_type.view(-1, 1, 1).expand(-1, logits.shape[1], 1))
        return logits.squeeze(2)
