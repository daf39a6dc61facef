"""Filling in the ward of a room, and the room of a bed, where only one fits."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.table import Table, quote, quote_all
from stm.data.schema import PLACE, SCHEMAS

WARD, ROOM, BED = PLACE
# (the column to fill, the columns that tell, a column that must be blank too), most exact first.
_STEPS = (
    (WARD, [ROOM, BED], None),
    (WARD, [ROOM], None),
    (WARD, [BED], ROOM),
    (ROOM, [WARD, BED], None),
    (ROOM, [BED], WARD),
    (WARD, [ROOM], None),
)
_ALWAYS, _NEVER = np.iinfo(np.int64).min + 1, np.iinfo(np.int64).max


def fill_places(tables: Mapping[str, Table], options: ReadOptions) -> None:
    """Complete each row's place from the rooms table, and from rows known by that row's day.

    Later rows may make a place ambiguous, which is an error, but do not complete an earlier row:
    that would let the future change a prediction. `options.fixed_layout` lifts this. `Entities`
    makes the two names one place.
    """
    dated = {name: tables[name] for name in ("stays", "swabs", "observations")}
    for wanted, keys, blank in _STEPS:
        gaps = {name: _gaps(table.cells, wanted, keys, blank) for name, table in dated.items()}
        if not any(gap.any() for gap in gaps.values()):
            continue
        layout = _layout(tables, wanted, keys)
        for name, table in dated.items():
            days = table.cells[SCHEMAS[name].time].dt.floor("D").to_numpy().view(np.int64)
            _fill(table, gaps[name], layout, wanted, keys, _NEVER if options.fixed_layout else days)

    rooms = tables["rooms"]
    if (gaps_in_rooms := _gaps(rooms.cells, WARD, [ROOM], None)).any():
        _fill(rooms, gaps_in_rooms, _layout(tables, WARD, [ROOM]), WARD, [ROOM], _NEVER)


def _gaps(cells: pd.DataFrame, wanted: str, keys: list[str], blank: str | None) -> np.ndarray:
    gaps = cells[wanted].isna() & cells[blank or wanted].isna()
    return (gaps & cells[keys].notna().all(axis=1)).to_numpy()


def _layout(tables: Mapping[str, Table], wanted: str, keys: list[str]) -> pd.DataFrame:
    """Each combination of `keys` and `wanted` that some row states, and when it first did."""
    columns = [*keys, wanted]
    stated = []
    for name, table in tables.items():
        if set(columns) <= set(SCHEMAS[name].columns):
            time = SCHEMAS[name].time
            since = table.cells[time].to_numpy().view(np.int64) if time else _ALWAYS
            stated.append(table.cells[columns].assign(since=since).dropna())
    return pd.concat(stated).groupby(columns, as_index=False)["since"].min()


def _fill(
    table: Table,
    gaps: np.ndarray,
    layout: pd.DataFrame,
    wanted: str,
    keys: list[str],
    days: np.ndarray | int,
) -> None:
    if layout.empty or not gaps.any():
        return
    several = layout.duplicated(keys, keep=False)
    choices = layout.assign(several=several).drop_duplicates(keys)
    rows = table.cells.loc[gaps, keys].assign(day=np.broadcast_to(days, gaps.shape)[gaps])
    fits = rows.reset_index(names="position").merge(choices, on=keys)
    if fits["several"].any():
        unclear = fits[fits["several"]]
        first = unclear.iloc[0]
        place = ", ".join(f"{key.removesuffix('_id')} {quote(first[key])}" for key in keys)
        options = layout.loc[(layout[keys] == first[keys]).all(axis=1), wanted]
        table.fail(
            unclear["position"].to_numpy(),
            wanted,
            f"{place} could be in {wanted.removesuffix('_id')} {quote_all(options)}",
            f"Fill in {wanted}, or name its header with data.columns.{wanted}.",
        )
    known = fits[fits["since"] <= fits["day"]].set_index("position")[wanted]
    table.cells[wanted] = table.cells[wanted].fillna(known)
