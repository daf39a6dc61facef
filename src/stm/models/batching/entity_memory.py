"""Each entity's memory, for a model that is given one snapshot at a time."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor


class _Trace(NamedTuple):
    entries: tuple[Tensor, ...]
    state: Tensor
    day: float


class EntityMemory:
    """What is written on one day can be read from the next. It is never part of a `state_dict`."""

    def __init__(self, history: int, entry_channels: int, state_channels: int) -> None:
        self.history, self._widths = history, (entry_channels, state_channels)
        self.reset()

    def reset(self) -> None:
        self._traces: dict[Hashable, _Trace] = {}
        self._pending: list[tuple[Sequence[Hashable], Tensor, Tensor]] = []
        self._attached: set[Hashable] = set()
        self._day = float("-inf")

    def move_to(self, day: float | None) -> None:
        """Go on to `day`; with no day, to the one after the last that was written on."""
        if day is None:
            day = max(self._day, 0) + bool(self._pending)
        if day < self._day and self.history:
            raise ValueError(
                "Snapshots must come in time order. Call reset_memory() to start over."
            )
        if day > self._day:
            for entities, entries, states in self._pending:
                self._attached.update(entities)
                for entity, entry, state in zip(entities, entries, states, strict=True):
                    older = self._traces[entity].entries if entity in self._traces else ()
                    self._traces[entity] = _Trace((entry, *older)[: self.history], state, self._day)
            self._pending, self._day = [], float(day)

    def read(self, entities: Sequence[Hashable], like: Tensor) -> tuple[Tensor, ...]:
        """`past`, `state`, `vacant` and `elapsed`, shaped as for a wave."""
        no_entry, no_state = (like.new_zeros(like.shape[1], width) for width in self._widths)
        blank = _Trace((), no_state, self._day)
        traces = [self._traces.get(entity, blank) for entity in entities]
        depth = max((len(trace.entries) for trace in traces), default=0)
        padded = [(*trace.entries, *[no_entry] * (depth - len(trace.entries))) for trace in traces]
        # The leading blank keeps the shapes right when there are no nodes, or no entries.
        past = torch.stack(
            [no_entry, *(entry for layer in zip(*padded, strict=True) for entry in layer)]
        )
        state = torch.stack([blank.state, *(trace.state for trace in traces)])
        filled = like.new_tensor([len(trace.entries) for trace in traces])
        vacant = (torch.arange(depth + 1, device=like.device)[:, None] <= filled).to(like).log()
        elapsed = like.new_tensor([self._day - trace.day for trace in traces])
        past = past[1:].view(depth, len(traces), *no_entry.shape)
        return past, state[1:], vacant.unsqueeze(2), elapsed.view(-1, 1, 1)

    def write(self, entities: Sequence[Hashable], entries: Tensor, states: Tensor) -> None:
        if self.history:
            self._pending.append((entities, entries, states))

    def detach(self) -> None:
        self._pending = [
            (who, entry.detach(), state.detach()) for who, entry, state in self._pending
        ]
        while self._attached:
            entity = self._attached.pop()
            entries, state, day = self._traces[entity]
            self._traces[entity] = _Trace(tuple(e.detach() for e in entries), state.detach(), day)
