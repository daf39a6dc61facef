"""A table as the user gave it, which can point at any of its cells in an error."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from stm.errors import InputError

PART = 2**32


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
        parts: The name of each, if there are several. Each one's rows are `PART` further on.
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
    parts: list[str] = field(default_factory=list)

    def row(self, number: int) -> str:
        part, row = divmod(number, PART)
        return f"{self.parts[part] if self.parts else self.name}, row {row}"

    def locate(self, position: int, column: str | None = None) -> str:
        place = self.row(self.rows[position])
        return f"{place}, column {quote(self.headers.get(column, column))}" if column else place


@dataclass
class Table:
    """Cells, with their source.

    Attributes:
        validated: Whether it came out of another cohort.
        spare: The columns that are not read, by header, each indexed by `source.rows`.
        derived: The columns that reshaping has already read.
    """

    cells: pd.DataFrame
    source: Source
    validated: bool = False
    spare: dict[str, pd.Series] = field(default_factory=dict)
    derived: set[str] = field(default_factory=set)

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


def stacked(tables: Sequence[Table]) -> Table:
    """Several files or sheets, whose columns have our names, as one table."""
    if len(tables) == 1:
        return tables[0]
    sources = [table.source for table in tables]
    rows = np.concatenate([each.rows + part * PART for part, each in enumerate(sources)])
    source = Source(f"{sources[0].name} and {len(sources) - 1} more", rows)
    spare: dict[str, list[pd.Series]] = {}
    for part, (table, each) in enumerate(zip(tables, sources, strict=True)):
        source.parts.append(each.name)
        source.headers = each.headers | source.headers
        source.ignored = list(dict.fromkeys(source.ignored + each.ignored))
        source.passed_over += each.passed_over
        source.left_out = dict(Counter(source.left_out) + Counter(each.left_out))
        source.changed = dict(Counter(source.changed) + Counter(each.changed))
        source.short_rows += [row + part * PART for row in each.short_rows]
        source.decimal = each.decimal if each.decimal != "." else source.decimal
        source.encoding = max(source.encoding or "", each.encoding or "") or None
        for header, cells in table.spare.items():
            spare.setdefault(header, []).append(cells.set_axis(cells.index + part * PART))
    joined = Table(pd.concat([table.cells for table in tables], ignore_index=True), source)
    joined.spare = {header: pd.concat(cells).reindex(rows) for header, cells in spare.items()}
    for name in joined.cells:
        lacking = sum(len(table.cells) for table in tables if name not in table.cells)
        joined.count(lacking, f"from a file or sheet with no column for {name}")
    return joined


def quote(value: Any, width: int = 40) -> str:
    """The user's text for a message: short, on one line, and with no control characters."""
    text = str(value)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "'" + "".join(char if char.isprintable() else " " for char in text) + "'"


def quote_all(values: Iterable[Any], most: int = 8) -> str:
    found = list(values)
    more = f" and {len(found) - most:,} more" if len(found) > most else ""
    return ", ".join(map(quote, found[:most])) + more
