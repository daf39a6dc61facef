"""Exports that were pasted one under another, each with its own header and total."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.table import Table
from stm.data.schema import SCHEMAS, squash
from stm.data.sources.header_row import count_named, names_for, required_names

_TOTAL = (
    r"(?i)\W*(?:(?:grand |sub ?)?totals?|totale|totaal|sum|summe|gesamt"
    r"|[\d,]+ (?:rows?|records?)(?: affected| selected)?)(?:[\s:)].*)?"
)


def join_pasted(table: Table, name: str, options: ReadOptions) -> None:
    """Read the rows under each later header by that header, and leave out totals."""
    required = required_names(name, options)
    named = count_named(table.cells.columns, required)
    if not named:
        return
    undated = _undated(table.cells, name, options)
    text = table.cells.iloc[undated].astype("str")
    found, first = np.zeros((len(undated), len(required)), bool), np.full(len(undated), -1)
    is_total = np.zeros(len(undated), bool)
    for position in range(text.shape[1]):
        codes, values = pd.factorize(text.iloc[:, position].str.strip().fillna(""))
        # Far cheaper than `squash` on a million ids, and equal to it on any likely header.
        squashed = values.str.lower().str.replace(r"[\s!-/:-@\[-`{-~" + "\ufeff]+", "", regex=True)
        found |= np.column_stack([squashed.isin(names) for names in required])[codes]
        leads = (first < 0) & np.asarray(values != "")[codes]
        is_total |= leads & np.asarray(values.str.fullmatch(_TOTAL), bool)[codes]
        first[leads] = position
    headers = undated[found.sum(axis=1) >= named]
    totals = table.source.rows[undated[is_total]]
    if len(headers):
        _align(table, headers)
        table.drop(np.isin(np.arange(len(table.cells)), headers), "a later header")
    table.drop(np.isin(table.source.rows, totals), "a total")


def _undated(cells: pd.DataFrame, name: str, options: ReadOptions) -> np.ndarray:
    """Only a row with no date can be a header or a total, which spares a look at the rest."""
    time = SCHEMAS[name].time
    names = names_for([time] if time else [], name, options)
    for position, header in enumerate(cells.columns):
        if squash(header) in names:
            dates = cells.iloc[:, position].astype("str")
            return np.flatnonzero(~dates.str.contains(r"\d\D*\d\D*\d\D*\d"))
    return np.arange(len(cells))


def _align(table: Table, headers: np.ndarray) -> None:
    cells = table.cells
    titles = [list(cells.columns), *(list(cells.iloc[row]) for row in headers)]
    keys = list(map(_keys, titles))
    if all(each == keys[0] for each in keys):
        return
    blocks = []
    spelt: dict[str, Any] = {}
    for title, key, (start, stop) in zip(
        titles, keys, pairwise([0, *headers, len(cells)]), strict=True
    ):
        blocks.append(cells.iloc[start:stop].set_axis(key, axis=1))
        spelt |= {one: name for one, name in zip(key, title, strict=True) if one not in spelt}
        if key != keys[0]:
            table.count(stop - start - 1, "read by a later header, which has other columns")
    joined = pd.concat(blocks).fillna("")
    table.cells = joined.set_axis([spelt[key] for key in joined.columns], axis=1)


def _keys(header: list[Any]) -> list[str]:
    """Names that are unique within a header, and equal between headers."""
    seen: Counter[str] = Counter()
    keys = []
    for name in map(squash, header):
        seen[name] += 1
        keys.append(f"{name} {seen[name]}")
    return keys
