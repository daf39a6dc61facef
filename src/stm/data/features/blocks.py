"""Named blocks of features, any of which any model can take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints, pick
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record
from stm.data.record.results import Known
from stm.errors import InputError
from stm.named import find

Columns = dict[str, Any]

_HOMES = {
    "stm.data.features.history": "occasion recent_results results moves result_details schedule",
    "stm.data.features.neighbours": "room ward roommates ward_carriers surfaces staff staff_nodes",
    "stm.data.features.own_columns": "own_columns",
    "stm.data.features.ward_stay": "ward_stay whole_stay ward_in_hindsight",
    "stm.transmission.features": "carriage route_shares fitted_rates levels",
}
BLOCKS = {name: f"{home}:{name}" for home, names in _HOMES.items() for name in names.split()}


class Queries:
    """Whom, and on what day, features are asked for. Each array has an entry for each query.

    Attributes:
        record: the cohort, to be read as of each `day`.
        table: the queries, with `condition`, `cleaning` and a target's own `swabs.NAME` columns.
        entity, kind: the code of the patient, bed, room or ward, and which of those it is.
        day: in days since 1970. A feature may use only what was known at 00:00 then.
        stay: its row of `record.stays`, or -1.
        ward, room, bed: the codes of its place, or -1.
        neighbours: whether anything but the subject's own record may be read.
    """

    def __init__(self, record: Record, table: pd.DataFrame, neighbours: bool = True) -> None:
        self.record, self.table, self.neighbours = record, table, neighbours
        self.entity, self.day, self.stay, self.ward, self.room, self.bed = (
            table[name].to_numpy(np.int64)
            for name in ("entity", "day", "stay", "ward", "room", "bed")
        )
        self.kind = record.entities.kind[self.entity]
        self._shared: dict[Any, Any] = {}

    def shared(self, build: Callable[["Queries"], Any]) -> Any:
        """`build(self)`, worked out once for all the blocks that need it."""
        if build not in self._shared:
            self._shared[build] = build(self)
        return self._shared[build]

    @cached_property
    def known(self) -> Known:
        """Each subject's own results."""
        return self.record.results.known(self.entity, self.day)

    @cached_property
    def census_row(self) -> Ints:
        return self.record.census_row(self.entity, self.day)

    def of_stay(self, column: str) -> Ints:
        """A column of `record.stays`, and 0 where there is no stay."""
        return pick(self.record.stays[column], self.stay, 0)

    def for_patients(self, values: Any) -> Floats:
        return np.where(self.kind == PATIENT, values, np.nan)


@dataclass(frozen=True)
class Block:
    """What `block` makes of a function."""

    build: Callable[[Queries], Columns]
    group: str | None
    needs: tuple[str, ...]

    def __call__(self, queries: Queries) -> Columns:
        return self.build(queries)


def block(group: str | None, *needs: str) -> Callable[[Callable[[Queries], Columns]], Block]:
    """Declare a function from `Queries` to columns, by name, as a block of features.

    Args:
        group: what the columns are about, for explanations. With None, each stands alone.
        needs: the `features.*` settings that switch it off.

    Examples:
        >>> @block("the calendar")
        ... def weekend(queries):
        ...     return {"weekend": (queries.day + 3) % 7 >= 5}
        >>> weekend.group
        'the calendar'
    """
    return lambda build: Block(build, group, needs)


def find_block(name: str, may_import: bool = True) -> Block:
    found = find("feature block", name, BLOCKS, may_import)
    if not isinstance(found, Block):
        raise InputError(f"'{name}' is not a feature block. Decorate it with @block(GROUP).")
    return found


def build_features(queries: Queries, names: Sequence[str], groups: dict[str, str]) -> pd.DataFrame:
    """A row for each query. Each column's group is noted in `groups`."""
    blocks, built = dict(zip(names, map(find_block, names), strict=True)), {}
    # The transmission model needs the most memory, and so goes while the least else is held.
    for name in sorted(names, key=lambda name: not BLOCKS.get(name, "").startswith("stm.trans")):
        built[name] = {column: _compact(values) for column, values in blocks[name](queries).items()}
    columns: Columns = {}
    for name, each in blocks.items():
        for column in sorted(columns.keys() & built[name].keys()):
            raise InputError(f"Two feature blocks give a column named '{column}'. Rename one.")
        columns |= built[name]
        groups.update({column: each.group or column for column in built[name]})
    return pd.DataFrame(columns, pd.RangeIndex(len(queries.day)), copy=False)


def _compact(values: Any) -> Any:
    is_number = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    return values.astype(np.float32) if is_number else values


def log_days(days: Any, known: Any = True) -> Floats:
    return np.where(known, np.log1p(np.maximum(days, 0)), np.nan)
