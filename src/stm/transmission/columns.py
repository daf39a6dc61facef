"""The user's columns as numbers, with no training rows to learn their scale from."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Floats, Ints
from stm.data.features.blocks import Queries
from stm.data.features.encoder import as_numbers, as_text, folded
from stm.data.features.own_columns import own_columns
from stm.data.privacy import LEAST_PATIENTS
from stm.transmission.rates import MAX_COLUMNS

_CLIP = 3.0


class Cells(NamedTuple):
    """A column's `numbers`, and each cell's `code` among its `words`. A number's word is empty."""

    numbers: Floats
    code: Ints
    words: pd.Index


def read_cells(queries: Queries) -> dict[str, Cells]:
    found = {}
    for name, column in own_columns(queries).items():
        code, distinct = pd.factorize(column)
        cells = pd.Series(distinct)
        numbers = as_numbers(cells)
        word, words = pd.factorize(folded(as_text(cells.where(np.isnan(numbers)))).fillna(""))
        found[name] = Cells(np.append(numbers, np.nan)[code], np.append(word, -1)[code], words)
    return found


class Columns:
    """A number or a category takes one of the model's weights on the day that five patients have
    had it. Each row is standardised by the rows of earlier days, so no later row changes it.

    Args:
        rows: patient-days, in order of day.

    Attributes:
        names: of the terms that have a weight.
        of_rows: `[rows, terms]`.
    """

    def __init__(self, rows: Queries) -> None:
        values, terms = read_cells(rows), []
        for name, (_, code, words) in values.items():
            filled = np.flatnonzero(code >= 0)
            firsts = filled[~pd.Index(rows.entity[filled] * len(words) + code[filled]).duplicated()]
            earlier = pd.Series(firsts).groupby(code[firsts]).cumcount().to_numpy()
            terms += [
                (rows.day[k], name, words[code[k]]) for k in firsts[earlier == LEAST_PATIENTS - 1]
            ]
        self._terms = sorted(terms)[:MAX_COLUMNS]
        self.names = [f"{name}: {word}" if word else name for _, name, word in self._terms]
        self._days, self._starts = np.unique(rows.day, return_index=True)
        raw = self._raw(values)
        self._moments = [self._running(column) for column in raw]
        self.of_rows = self._standardised(raw, rows.day)

    def of(self, queries: Queries) -> NDArray[np.float32]:
        return self._standardised(self._raw(read_cells(queries)), queries.day)

    def _raw(self, values: dict[str, Cells]) -> list[np.ndarray]:
        raw = []
        for _, name, word in self._terms:
            numbers, code, words = values[name]
            raw.append(np.append(words == word, np.nan)[code] if word else numbers)
        return raw

    def _running(self, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and spread of all the rows before each day that has any, and then of all."""
        known = ~np.isnan(column)
        first = column[known][0]
        shifted = np.where(known, column - first, 0)
        count, total, square = (
            np.r_[0, np.cumsum(np.add.reduceat(each, self._starts))]
            for each in (known * 1.0, shifted, shifted**2)
        )
        mean = total / np.maximum(count, 1)
        spread = np.sqrt(np.maximum(square / np.maximum(count, 1) - mean**2, 0))
        # A rare flag would otherwise count for ten common ones.
        reach = np.r_[0, np.maximum.accumulate(np.maximum.reduceat(np.abs(shifted), self._starts))]
        return first + mean, np.where(reach == 1, np.maximum(spread, 0.5), spread)

    def _standardised(self, raw: list[np.ndarray], day: Ints) -> NDArray[np.float32]:
        before, out = np.searchsorted(self._days, day), np.zeros((len(day), len(raw)), np.float32)
        for k, (column, (mean, spread)) in enumerate(zip(raw, self._moments, strict=True)):
            usable = (day > self._terms[k][0]) & (spread[before] > 0) & ~np.isnan(column)
            out[usable, k] = ((column - mean[before])[usable] / spread[before][usable]).clip(
                -_CLIP, _CLIP
            )
        return out
