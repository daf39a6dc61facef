"""Times that carry an offset from UTC. A swab belongs to the day that the ward's clock showed."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.table import Table
from stm.errors import InputError

_SUMMER_TIME = 60
_FIX = (
    "Name the hospital's time zone, as in data.timezone=Europe/Zurich. "
    "If the times are local as they stand, in spite of a Z, set data.timezone=UTC."
)


def to_local_time(
    table: Table,
    name: str,
    codes: np.ndarray,
    written: np.ndarray,
    offsets: np.ndarray,
    options: ReadOptions,
) -> np.ndarray:
    """`written` and `offsets` (minutes, or NaN) are a column's distinct values, by `codes`."""
    zoned = ~np.isnan(offsets) & ~np.isnat(written)
    # Databases write a bare date as midnight in UTC, and it is that date everywhere.
    if (written[zoned] == written[zoned].astype("datetime64[D]")).all() and not offsets[
        zoned
    ].any():
        return written
    if not options.timezone:
        table.source.offsets.update(np.unique(offsets[zoned]).astype(int).tolist())
        return written
    utc = pd.DatetimeIndex(written[zoned] - offsets[zoned].astype("timedelta64[m]"), tz="UTC")
    local = written.copy()
    local[zoned] = utc.tz_convert(options.timezone).tz_localize(None)
    table.count((zoned & (local != written))[codes].sum(), f"with {name} moved to local time")
    return local


def refuse_unknown_zone(tables: Iterable[Table]) -> None:
    """One offset, or two that are summer and winter time, is the local clock. UTC need not be."""
    zoned = [table.source for table in tables if table.source.offsets]
    offsets = set().union(*(source.offsets for source in zoned))
    if 0 in offsets or (offsets and max(offsets) - min(offsets) > _SUMMER_TIME):
        raise InputError(
            f"The times in {' and '.join(source.name for source in zoned)} are in "
            f"{'UTC' if offsets == {0} else 'different time zones'}, so their local days are "
            f"unknown.\n{_FIX}"
        )
