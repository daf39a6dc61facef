"""What all snapshot models share: embedding, memory, read-out, and the two ways to run them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from stm.models.batching.entity_memory import EntityMemory
from stm.models.batching.memory_buffer import MemoryBuffer
from stm.models.batching.waves import Wave, Window
from stm.models.layers.compiled import compiled_layers
from stm.models.layers.ordinary import adapt_layers
from stm.models.layers.stacked import StackedLinear, StackedParameter, shared_dropout
from stm.models.options import check_counts, check_number

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData

InChannels = int | Mapping[str, int]


class Step(NamedTuple):
    """What a model makes of a wave; each is `[nodes, replicas, channels]`.

    Attributes:
        out: what the read-out turns into a logit.
        entry: what joins the entity's memory, and comes back in `past`.
        state: what comes back as `state`. It must depend on the last `state` or on `past`.
    """

    out: Tensor
    entry: Tensor
    state: Tensor


class SnapshotNetwork(nn.Module):
    """A model is its `step`. `forward` applies it to one PyG snapshot, `unroll` to many at once.

    A subclass may hold any layers of torch or PyG, and call them on what `step` is given. It then
    has one replica. With `stm.models.layers` alone, many trials train side by side as replicas.

    Args:
        in_channels: the number of features of each node type, or one number for plain `Data`.
        hidden_channels: the width of the embedding.
        out_channels: the width of `Step.out`.
        history: how many earlier entries a node reads; 0 for a model with no memory.
        entry_channels: the width of `Step.entry`.
        state_channels: the width of `Step.state`.
        dropout: the share of the embedding, and of `Step.out`, that is dropped in training.

    Examples:
        >>> from torch_geometric.data import Data
        >>> from torch_geometric.nn import GATv2Conv
        >>> class Attentive(SnapshotNetwork):
        ...     def __init__(self, in_channels):
        ...         super().__init__(in_channels, hidden_channels=8, out_channels=8)
        ...         self.conv = GATv2Conv(8, 4, heads=2)
        ...     def step(self, x, wave, past, state):
        ...         x = x + self.conv(x, wave.edge_index).relu()
        ...         return Step(x, x, x)
        >>> Attentive(3)(Data(torch.randn(4, 3), torch.tensor([[0, 1], [1, 0]]))).shape
        torch.Size([4])
    """

    uses_graph: ClassVar[bool] = True
    uses_node_types: ClassVar[bool] = True
    stackable: bool = True
    """Whether `step` can take several replicas. Training turns it off where it finds otherwise."""

    def __init__(
        self,
        in_channels: InChannels,
        hidden_channels: int,
        out_channels: int,
        history: int = 0,
        entry_channels: int = 0,
        state_channels: int = 0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_counts(hidden_channels=hidden_channels)
        widths = {"node": in_channels} if isinstance(in_channels, int) else dict(in_channels)
        self.in_channels, self.history = widths, history
        self.entry_channels, self.state_channels = entry_channels, state_channels
        self.dropout_rate, self._adapted = check_number("dropout", dropout, below=1), False
        counts = widths.values() if self.uses_node_types else set(widths.values())
        if len(counts) > 1 and not self.uses_node_types:
            raise ValueError("This model is blind to node types, so all need the same features.")
        self.embeddings = nn.ModuleList(StackedLinear(n, hidden_channels) for n in counts)
        self.head = StackedLinear(out_channels, len(self.embeddings))
        self.memory = EntityMemory(history, entry_channels, state_channels)

    def step(self, x: Tensor, wave: Wave, past: Tensor, state: Tensor) -> Step:
        """Update the nodes of a wave: snapshots, of any days, that have no history in common.

        Args:
            x: embedded features, `[nodes, replicas, hidden_channels]`.
            wave: its `edge_index`, and the state of each node's memory.
            past: earlier entries, newest first, `[k, nodes, replicas, entry_channels]`.
            state: the last state, or zeros, `[nodes, replicas, state_channels]`.
        """
        raise NotImplementedError

    def forward(self, snapshot: "HeteroData | Data", write: bool = True) -> Any:
        """Logits for each node type (or, for plain `Data`, for each node), and remember the nodes.

        Args:
            snapshot: has `x` and `edge_index`. `n_id` names each node's entity, and is by default
                its position. Those with the same `day` (or `time`) do not read each other's memory.
            write: whether to add the snapshot to the memory.
        """
        plain = not hasattr(snapshot, "node_types")
        stores = {"node": snapshot} if plain else dict(snapshot.node_items())
        if unexpected := set(stores) - set(self.in_channels):
            raise ValueError(f"in_channels has no entry for the node types {sorted(unexpected)}.")
        features = {name: stores[name].x for name in self.in_channels if name in stores}
        x, sizes = self._embed(features), [len(part) for part in features.values()]
        offset = {name: sum(sizes[:k]) for k, name in enumerate(features)}

        loops = torch.arange(len(x), device=x.device).expand(2, -1)
        linked = {("node", "", "node"): snapshot} if plain else dict(snapshot.edge_items())
        shifted = [
            store.edge_index + loops.new_tensor([[offset[a]], [offset[b]]])
            for (a, _, b), store in linked.items()
            if "edge_index" in store
        ]
        edges = torch.cat([loops[:, :0], *shifted], dim=1)
        edge_index = torch.cat([edges[:, edges[0] != edges[1]], loops], dim=1)

        entities = [
            (name, n_id)
            for name, size in zip(features, sizes, strict=True)
            for n_id in (stores[name].n_id.tolist() if "n_id" in stores[name] else range(size))
        ]
        self.memory.move_to(getattr(snapshot, "day", getattr(snapshot, "time", None)))
        past, state, vacant, elapsed = self.memory.read(entities, x)
        out, entry, state = self.step(x, Wave(edge_index, vacant, elapsed), past, state)
        if write:
            self.memory.write(entities, entry, state)
        codes = [list(self.in_channels).index(name) for name, _ in entities]
        logits = self.read_out(out, loops.new_tensor(codes)).squeeze(1)
        return logits if plain else dict(zip(features, logits.split(sizes), strict=True))

    def reset_memory(self) -> None:
        """Forget every entity, as at the start of an epoch."""
        self.memory.reset()

    def detach_memory(self) -> None:
        """Keep the memory but stop gradients here; call it after each `backward`."""
        self.memory.detach()

    def memory_buffer(self) -> MemoryBuffer:
        """An empty memory for a pass over windows."""
        first = next(self.parameters())
        replicas = len(first) if isinstance(first, StackedParameter) else 1
        like = torch.empty(replicas, dtype=first.dtype, device=first.device)
        return MemoryBuffer(like, self.entry_channels, self.state_channels)

    def unroll(self, windows: Sequence[Window]) -> Iterator[Tensor]:
        """Each window's `[nodes, replicas]` logits. Do one's backward pass before the next."""
        buffer = self.memory_buffer()
        for window in windows:
            if window.order.dtype == torch.int32:
                window = window.held_as(torch.float32, torch.int64)
            with compiled_layers():
                logits = self.read_out(self.represent(window, buffer), window.node_type)
            yield logits

    @compiled_layers()
    def represent(self, window: Window, buffer: MemoryBuffer) -> Tensor:
        """`Step.out` for the nodes of the next window."""
        x = self._embed(window.x).index_select(0, window.order)
        if not self.history:
            return self.step(x, window.waves[0], x, x)[0]
        past, state = buffer.open(window)
        outs = []
        sizes = [slots.stop - slots.start for slots in window.slots]
        for k, part in enumerate(x.split(sizes)):
            if past.dtype != x.dtype:
                past, state = past.to(x.dtype), state.to(x.dtype)
            out, entry, state = self.step(part, window.waves[k], past, state)
            outs.append(out)
            if k + 1 < len(sizes):
                past, state = buffer.advance(window.slots[k], entry, state, window.slots[k + 1])
        buffer.close(window, entry, state)
        return torch.cat(outs)

    def read_out(self, out: Tensor, node_type: Tensor) -> Tensor:
        """`[nodes, replicas]` logits. `head` has an output for each node type, or one for all."""
        logits = self.head(shared_dropout(out, self.dropout_rate * self.training))
        if logits.shape[2] > 1:
            logits = logits.gather(2, node_type.view(-1, 1, 1).expand(-1, logits.shape[1], 1))
        return logits.squeeze(2)

    def _embed(self, features: Mapping[str, Tensor]) -> Tensor:
        if not self._adapted:  # Not in `__init__`, which ends before a subclass adds its layers.
            adapt_layers(self, replica_axis=True)
            self._adapted = True
        if self.uses_node_types:
            layers = zip(self.in_channels, self.embeddings, strict=True)
            x = torch.cat([layer(features[name]) for name, layer in layers if name in features])
        else:
            x = self.embeddings[0](torch.cat(list(features.values())))
        x = x.unsqueeze(1) if x.dim() == 2 else x
        return shared_dropout(x, self.dropout_rate * self.training)
