"""Times that an export splits into a date column and a clock column: `DATE + CLOCK`."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.cells import read_text
from stm.data.schema import squash


def join_split_times(
    cells: pd.DataFrame, mapped: Iterable[Any], options: ReadOptions
) -> pd.DataFrame:
    """The cells with one column, named as it was mapped, in place of each such pair."""
    position = {squash(header): at for at, header in enumerate(cells.columns)}
    joined, used = {}, set()
    for name in map(str, mapped):
        parts = [position[key] for part in name.split("+") if (key := squash(part)) in position]
        if name.count("+") == 1 and len(parts) == 2 and squash(name) not in position:
            date, clock = (read_text(cells.iloc[:, at], options) for at in parts)
            joined[name] = (date + (" " + clock).fillna("")).array
            used.update(parts)
    if not joined:
        return cells
    return cells.iloc[:, [at for at in range(cells.shape[1]) if at not in used]].assign(**joined)
