"""Reading CSV and its relatives into cells of text."""

import csv
import io
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from stm.data.options import ReadOptions
from stm.data.parsing.table import Source, Table
from stm.data.sources.header_row import (
    SEARCHED_ROWS,
    count_named,
    find_header,
    header_at,
    leave_out_title,
    required_names,
)
from stm.data.sources.text import CHUNK, read_utf8
from stm.errors import InputError

DELIMITERS = ",;\t|"
_OPEN_QUOTE = "a double quote opens a cell and is not closed, so the cell swallows later rows"
_CLOSE_IT = "Remove the quote, or close it."


def read_delimited(path: Path, table: str, options: ReadOptions) -> Table:
    """Rows are numbered as a spreadsheet would show them: titles and empty rows count."""
    data, encoding = read_utf8(path, table, options)
    top = data[: 2**18].splitlines(keepends=True)[: 2 * SEARCHED_ROWS]
    lines = [line.decode(errors="ignore") for line in top]
    rows = {mark: _split(lines, mark) for mark in DELIMITERS}
    found = {
        mark: find_header([cells for cells, _ in rows[mark]], table, options) for mark in DELIMITERS
    }
    delimiter = max(DELIMITERS, key=lambda mark: found[mark][1])
    position = found[delimiter][0]
    if position < 0:
        raise InputError(f"{path.name} is empty.\nGive it a header and rows, or remove it.")
    headers = header_at([cells for cells, _ in rows[delimiter]], position, table, options)
    used_lines = rows[delimiter][position][1]
    source = Source(path.name, np.arange(0), decimal="," if delimiter == ";" else ".")
    source.encoding = encoding
    leave_out_title([cells for cells, _ in rows[delimiter][:position]], table, source)
    body = pa.py_buffer(data)[sum(map(len, top[:used_lines])) :]
    cells = _parse(
        body, delimiter, len(headers), position + 1, source, required_names(table, options)
    )
    source.rows = np.arange(len(cells)) + position + 2
    result = Table(cells, source)
    if b'"' in data and data.count(b"\n") + (data[-1:] != b"\n") != used_lines + len(cells):
        _refuse_open_quote(result, delimiter)
    result.cells = cells.set_axis(headers + [""] * (cells.shape[1] - len(headers)), axis=1)
    return result


def _split(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the number of lines read up to its end."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in islice(reader, SEARCHED_ROWS):
            rows.append((cells, reader.line_num))
    except csv.Error:  # An endless cell, which is reported with its row once the header is known.
        pass
    return rows


def _parse(
    body: pa.Buffer,
    delimiter: str,
    width: int,
    above: int,
    source: Source,
    required: list[set[str]],
) -> pd.DataFrame:
    names = [str(position) for position in range(width)]
    if not body.size:
        return pd.DataFrame(columns=names, dtype="str")
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    cells = arrow_csv.read_csv(
        body,
        # Arrow numbers rows only when it reads on one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=CHUNK),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    if not uneven:
        return cells
    evened = []
    for row, text in uneven.items():
        own = _cells_of(text, delimiter, above + row, source)
        lettered = not any(cell[:1].isdigit() for cell in own[:3])
        if lettered and count_named(own, required) == len(required):
            width = len(own)  # Another export starts here, with a header of its own.
        evened.append(_even(own, delimiter, width, above + row, source))
    positions = np.array(list(uneven)) - 1
    cells.index = pd.Index(np.delete(np.arange(len(cells) + len(uneven)), positions))
    others = pd.DataFrame(evened, index=positions, dtype="str").rename(columns=str)
    return pd.concat([cells, others]).fillna("").sort_index().reset_index(drop=True)


def _cells_of(text: str, delimiter: str, row: int, source: Source) -> list[str]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return next(reader, [])
    except csv.Error as error:
        raise InputError(f"{source.name}, row {row}: {_OPEN_QUOTE}.\n{_CLOSE_IT}") from error


def _even(cells: list[str], delimiter: str, width: int, row: int, source: Source) -> list[str]:
    """A row with too few or too many cells, brought to the header's width if nothing is lost."""
    if "".join(cells[width:]).strip():
        raise InputError(
            f"{source.name}, row {row}: it has {len(cells)} cells, but the header has {width}.\n"
            f"Put double quotes around any cell that holds {delimiter!r}, or add the header."
        )
    if len(cells) < width and "".join(cells).strip():
        source.short_rows.append(row)
    return cells[:width] + [""] * (width - len(cells))


def _refuse_open_quote(table: Table, delimiter: str) -> None:
    width = table.cells.shape[1]
    for name in table.cells:
        column = table.cells[name]
        spanning = column[column.str.contains(r"[\r\n]")]
        later_lines = spanning.str.split(r"[\r\n]+", regex=True).str[1:].explode().astype("str")
        swallowed = later_lines[later_lines.str.count(f"[{delimiter}]") >= max(width - 1, 1)]
        table.refuse(column.index.isin(swallowed.index), None, _OPEN_QUOTE, _CLOSE_IT)
