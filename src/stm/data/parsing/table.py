"""A table as the user gave it, which can point at any of its cells in an error."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from stm.errors import InputError


@dataclass
class Source:
    """Where a table came from, and what of it went unused.

    Attributes:
        name: The file, with the sheet if it is a workbook.
        rows: The number that the user sees beside each row. In a cohort, these follow the
            validated table's order.
        headers: Our name for each column that was read -> the user's header.
        ignored: Headers that were not read.
        passed_over: Our columns whose own name was a header, and yet was not the one read.
        left_out: Why rows were left out -> how many.
        changed: How rows were read other than as they were written -> how many.
        short_rows: Numbers of the rows that had fewer cells than the header.
        decimal: The decimal mark that goes with the file's delimiter.
        encoding: Of a text file.
        date_orders: The orders of day and month that its dates showed.
        offsets: From UTC, in minutes, of the times that were read as written.
    """

    name: str
    rows: np.ndarray
    headers: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    changed: dict[str, int] = field(default_factory=dict)
    short_rows: list[int] = field(default_factory=list)
    decimal: str = "."
    encoding: str | None = None
    date_orders: set[str] = field(default_factory=set)
    offsets: set[int] = field(default_factory=set)

    def locate(self, position: int, column: str | None = None) -> str:
        place = f"{self.name}, row {self.rows[position]}"
        return f"{place}, column {quote(self.headers.get(column, column))}" if column else place


@dataclass
class Table:
    """Cells, with their source.

    Attributes:
        validated: Whether it came out of another cohort.
        spare: The columns that are not read, by header, each indexed by `source.rows`.
    """

    cells: pd.DataFrame
    source: Source
    validated: bool = False
    spare: dict[str, pd.Series] = field(default_factory=dict)

    def column(self, name: str) -> pd.Series:
        """A column, which is all gaps if the table lacks it."""
        if name in self.cells:
            return self.cells[name]
        return pd.Series(np.nan, index=self.cells.index)

    def refuse(self, wrong: Any, column: str | None, problem: str, fix: str) -> None:
        """Raise if any row is marked `wrong`. `{}` in `problem` stands for the first such cell."""
        positions = np.flatnonzero(wrong)
        if len(positions):
            self.fail(positions, column, problem, fix)

    def fail(self, positions: np.ndarray, column: str | None, problem: str, fix: str) -> NoReturn:
        first = positions[self.source.rows[positions].argmin()]
        if column in self.cells:
            problem = problem.replace("{}", quote(self.cells[column].iloc[first]), 1)
        more = f" ({len(positions):,} rows in all)" if len(positions) > 1 else ""
        raise InputError(f"{self.source.locate(first, column)}: {problem}{more}.\n{fix}")

    def keep(self, positions: np.ndarray, reason: str) -> None:
        """Keep these rows, in this order, and count the others as left out for `reason`."""
        if lost := len(self.cells) - len(positions):
            self.source.left_out[reason] = self.source.left_out.get(reason, 0) + lost
        self.cells = self.cells.take(positions).reset_index(drop=True)
        self.source.rows = self.source.rows[positions]

    def count(self, rows: Any, change: str) -> None:
        if rows:
            self.source.changed[change] = self.source.changed.get(change, 0) + int(rows)

    def drop(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.any():
            self.keep(np.flatnonzero(~unwanted), reason)


def quote(value: Any, width: int = 40) -> str:
    """The user's text for a message: short, on one line, and with no control characters."""
    text = str(value)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "'" + "".join(char if char.isprintable() else " " for char in text) + "'"


def quote_all(values: Iterable[Any], most: int = 8) -> str:
    found = list(values)
    more = f" and {len(found) - most:,} more" if len(found) > most else ""
    return ", ".join(map(quote, found[:most])) + more
