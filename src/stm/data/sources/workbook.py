"""Reading the sheets of a workbook into cells."""

import datetime as dt
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from stm.data.options import ReadOptions
from stm.data.parsing.table import Source, Table, quote
from stm.data.schema import SCHEMAS, refuse_too_many_rows
from stm.data.sources import xlsx_layout
from stm.data.sources.header_row import SEARCHED_ROWS, find_header, header_at, leave_out_title
from stm.errors import InputError

MAX_EMPTY_CELLS = 5_000_000
"""A sheet is read as a whole grid, so one stray cell far from the rest can cost gigabytes."""


def sheet_names(path: Path) -> list[str]:
    with CalamineWorkbook.from_path(path) as book:
        return [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]


def fitting_sheets(
    path: Path, names: list[str], table: str, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Those of the sheets that have a table's required headers, and those that are not empty."""
    if len(names) == 1:
        return names, names
    tops = {name: _load(path, name).to_python(nrows=SEARCHED_ROWS) for name in names}
    fits = {name: find_header(rows, table, options)[1] for name, rows in tops.items()}
    complete = [name for name in names if fits[name][0] == len(SCHEMAS[table].required)]
    return complete, [name for name in names if fits[name][1]]


def read_sheet(path: Path, name: str, table: str, options: ReadOptions) -> Table:
    where, sheet = f"{path.name}, sheet {quote(name)}", _load(path, name)
    refuse_too_many_rows(sheet.height - SEARCHED_ROWS, table, where, options)
    rows: list[list[Any]] = sheet.to_python()
    position, _ = find_header(rows[:SEARCHED_ROWS], table, options)
    if position < 0 or sheet.start is None:
        raise InputError(f"{where} is empty.\nGive it a header and rows, or remove it.")
    top, left = sheet.start
    grid = np.array(rows, dtype=object)
    for row, column, code in xlsx_layout.padded_cells(path, name) if _is_xlsx(path) else ():
        if position < row - top < len(grid) and 0 <= column - left < grid.shape[1]:
            value = grid[row - top, column - left]
            if type(value) in (int, float) and value >= 0 and value % 1 == 0:
                grid[row - top, column - left] = xlsx_layout.as_shown(int(value), code)
    # A cell merged down over several rows shows its value for each, but stores it once.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if position < first - top < len(grid) and 0 <= column - left < grid.shape[1]:
            grid[first - top : last - top + 1, column - left] = grid[first - top, column - left]
    cells = pd.DataFrame(
        grid[position + 1 :], columns=header_at(rows, position, table, options), dtype=object
    )
    for column in range(cells.shape[1]):
        codes, values = pd.factorize(cells.iloc[:, column])
        cells.isetitem(column, np.array([*map(_to_the_second, values), ""], dtype=object)[codes])
    source = Source(where, np.arange(len(cells)) + top + position + 2)
    leave_out_title(rows[:position], table, source)
    return Table(cells, source)


def _is_xlsx(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm") and is_zipfile(path)


def _load(path: Path, name: str) -> CalamineSheet:
    if _is_xlsx(path):
        _refuse_stray_cell(path, name, *xlsx_layout.reach(path, name))
    with CalamineWorkbook.from_path(path) as book:
        sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    if not _is_xlsx(path) and sheet.height * sheet.width > MAX_EMPTY_CELLS:
        values = sum(sheet.width - row.count("") for row in sheet.iter_rows())
        _refuse_stray_cell(path, name, sheet.height, sheet.width, values)
    return sheet


def _refuse_stray_cell(path: Path, name: str, rows: int, columns: int, values: int) -> None:
    if rows * columns > MAX_EMPTY_CELLS + 30 * values:
        raise InputError(
            f"{path.name}, sheet {quote(name)}: it holds {values:,} values, yet reaches down to "
            f"row {rows:,}{f' and across {columns:,} columns' * (columns > 26)}. A stray cell, "
            "perhaps just a space, lies far from the table.\nCtrl+End goes there. Delete its row "
            "and column, or copy the table into a new workbook."
        )


def _to_the_second(value: Any) -> Any:
    """A workbook stores times as fractions of a day, so midnight may come back as 23:59:59.999."""
    if isinstance(value, dt.datetime) and value.microsecond:
        return value.replace(microsecond=0) + dt.timedelta(seconds=value.microsecond >= 500_000)
    return value
