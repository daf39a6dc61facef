"""Reading the sheets of a workbook into cells."""

import datetime as dt
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum

from stm.data.cohort.options import ReadOptions
from stm.data.cohort.schema import SCHEMAS, refuse_too_many_rows
from stm.data.cohort.table import Source, Table, quote
from stm.data.sources.header_row import SEARCHED_ROWS, find_header
from stm.errors import InputError


def sheet_names(path: Path) -> list[str]:
    with CalamineWorkbook.from_path(path) as book:
        return [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]


def likeliest_sheets(path: Path, names: list[str], table: str, options: ReadOptions) -> list[str]:
    """Those of the sheets that have a table's required headers, or else all that are not empty."""
    if len(names) == 1:
        return names
    with CalamineWorkbook.from_path(path) as book:
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        tops = {sheet.name: sheet.to_python(nrows=SEARCHED_ROWS) for sheet in sheets}
    fits = {name: find_header(rows, table, options)[1] for name, rows in tops.items()}
    complete = [name for name in names if fits[name][0] == len(SCHEMAS[table].required)]
    return complete or [name for name in names if fits[name][1]]


def read_sheet(path: Path, name: str, table: str, options: ReadOptions) -> Table:
    where = f"{path.name}, sheet {quote(name)}"
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    refuse_too_many_rows(sheet.height - SEARCHED_ROWS, table, where, options)
    rows: list[list[Any]] = sheet.to_python()
    position, _ = find_header(rows[:SEARCHED_ROWS], table, options)
    if position < 0 or sheet.start is None:
        raise InputError(f"{where} is empty.\nGive it a header and rows, or remove it.")
    top, left = sheet.start
    grid = np.array(rows, dtype=object)
    # A cell merged down over several rows shows its value for each, but stores it once.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if position < first - top < len(grid) and 0 <= column - left < grid.shape[1]:
            grid[first - top : last - top + 1, column - left] = grid[first - top, column - left]
    cells = pd.DataFrame(grid[position + 1 :], columns=rows[position], dtype=object)
    for column in range(cells.shape[1]):
        codes, values = pd.factorize(cells.iloc[:, column])
        cells.isetitem(column, np.array([*map(_to_the_second, values), ""], dtype=object)[codes])
    return Table(cells, Source(where, np.arange(len(cells)) + top + position + 2))


def _to_the_second(value: Any) -> Any:
    """A workbook stores times as fractions of a day, so midnight may come back as 23:59:59.999."""
    if isinstance(value, dt.datetime) and value.microsecond:
        return value.replace(microsecond=0) + dt.timedelta(seconds=value.microsecond >= 500_000)
    return value
