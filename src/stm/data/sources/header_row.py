"""Finding a table's header, under whatever title an export puts above it."""

from collections.abc import Sequence
from typing import Any

from stm.data.cohort.options import ReadOptions
from stm.data.cohort.schema import SCHEMAS, mapped_headers, squash

SEARCHED_ROWS = 100


def find_header(
    rows: Sequence[Sequence[Any]], table: str, options: ReadOptions
) -> tuple[int, tuple[int, int]]:
    """The position of the header among a file's first rows, and how well that row fits.

    It is the row that names most of the required columns. If none does, it is the first of the
    widest, so that the error can list the user's real headers.
    """
    mapped = mapped_headers(table, options)
    required = [
        {squash(name) for column in one_of for name in (column, *mapped.get(column, ()))}
        for one_of in SCHEMAS[table].required
    ]
    cells = [[squash(cell) for cell in row if str(cell).strip()] for row in rows]
    named = [sum(not names.isdisjoint(row) for names in required) for row in cells]
    if not any(cells):
        return -1, (0, 0)
    fits = [(count, len(row)) for count, row in zip(named, cells, strict=True)]
    best = max(fits)
    return fits.index(best), best
