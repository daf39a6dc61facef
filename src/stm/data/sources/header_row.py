"""Finding a table's header, under whatever title an export puts above it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from stm.data.options import ReadOptions
from stm.data.parsing.table import Source
from stm.data.schema import SCHEMAS, mapped_headers, squash
from stm.errors import InputError

SEARCHED_ROWS = 100
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d\d")
_MOST_DATED_TITLES = 2


def names_for(columns: Iterable[str], table: str, options: ReadOptions) -> set[str]:
    """Every header that stands for one of these columns, squashed."""
    mapped = mapped_headers(table, options)
    names = [str(name) for column in columns for name in (column, *mapped.get(column, ()))]
    return {squash(part) for name in names for part in (name, name.partition("+")[0])} - {""}


def required_names(table: str, options: ReadOptions) -> list[set[str]]:
    return [names_for(one_of, table, options) for one_of in SCHEMAS[table].required]


def count_named(row: Sequence[Any], required: list[set[str]]) -> int:
    """How many of the required columns a row names."""
    cells = set(map(squash, row))
    return sum(not names.isdisjoint(cells) for names in required)


def find_header(
    rows: Sequence[Sequence[Any]], table: str, options: ReadOptions
) -> tuple[int, tuple[int, int]]:
    """The position of the header among a file's first rows, and how well that row fits.

    It is the first row that names every required column. If none does, it is the widest of those
    that name most, so that the error can list the user's real headers.
    """
    required, ours = required_names(table, options), _our_names(table, options)
    filled = [_filled(_with_row_above(rows, position, ours)) for position in range(len(rows))]
    if not any(filled):
        return -1, (0, 0)
    fits = [(count_named(row, required), len(row)) for row in filled]
    best = next((fit for fit in fits if fit[0] == len(required)), max(fits))
    return fits.index(best), best


def header_at(
    rows: Sequence[Sequence[Any]], position: int, table: str, options: ReadOptions
) -> list[Any]:
    return _with_row_above(rows, position, _our_names(table, options))


def _our_names(table: str, options: ReadOptions) -> set[str]:
    return names_for(SCHEMAS[table].columns, table, options)


def _with_row_above(rows: Sequence[Sequence[Any]], position: int, ours: set[str]) -> list[Any]:
    """In a header of two rows, a column with no group has its name in the upper one."""
    row = list(rows[position])
    if position and not ours.isdisjoint(map(squash, row)):
        for at, above in enumerate(rows[position - 1][: len(row)]):
            if not str(row[at]).strip() and squash(above) in ours:
                row[at] = above
    return row


def leave_out_title(rows: Sequence[Sequence[Any]], table: str, source: Source) -> None:
    """Count the rows above the header, and refuse them if they look like data."""
    title = [row for row in map(_filled, rows) if row]
    dated = [
        row
        for row in title
        if len(row) >= len(SCHEMAS[table].required) > 1
        and any(_DATE.match(str(cell).strip()) for cell in row)
    ]
    if len(dated) > _MOST_DATED_TITLES:
        raise InputError(
            f"{source.name}: {len(dated):,} rows above the header look like data. Was it sorted "
            "with its header, or joined to an export with other headers?\n"
            "Put the header on top, or name the first header's columns with data.columns."
        )
    if title:
        source.left_out["above the header"] = len(title)


def _filled(row: Sequence[Any]) -> list[Any]:
    return [cell for cell in row if str(cell).strip()]
