"""Reading cells as text. Each distinct value is read once, however many rows hold it."""

import datetime as dt
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions, listed

GAPS = ("", "NA")
# These could be someone's id, but are never a time or a measurement.
VALUE_GAPS = (
    *("N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "\\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
)


def spell(value: Any) -> str:
    """A typed cell as it would stand in a text file: a spreadsheet holds the id 7 as 7.0."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if (
        isinstance(value, float | np.floating)
        and float(value).is_integer()
        and abs(float(value)) < 1e18
    ):
        return str(int(value))
    if isinstance(value, dt.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def distinct(
    column: pd.Series, options: ReadOptions, gaps: Iterable[str] = ()
) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the column's distinct values, and those values as trimmed text.

    Gaps are NaN among the values, so `values[codes]` is always the whole column.
    """
    try:
        codes, found = pd.factorize(column)
    except TypeError:  # Cells that hold lists cannot be hashed.
        codes, found = pd.factorize(column.astype("str"))
    if isinstance(found.dtype, pd.StringDtype) or found.dtype.kind in "iu":
        values = pd.Series(found).astype("str")
    else:
        values = pd.Series([spell(value) for value in found], dtype="str")
    values = pd.concat([values.str.strip(), pd.Series([""], dtype="str")], ignore_index=True)
    if (accented := ~values.str.isascii()).any():
        # macOS stores an accent apart from its letter; on screen the two forms are one word.
        values[accented] = [unicodedata.normalize("NFC", value) for value in values[accented]]
    values = values.mask(values.isin(gap_words(options, gaps)))
    return np.where(codes < 0, len(found), codes), values


def gap_words(options: ReadOptions, more: Iterable[str] = ()) -> list[str]:
    return [*GAPS, *more, *map(spell, listed(options.missing))]


def expand(values: pd.Series, codes: np.ndarray) -> pd.Series:
    return pd.Series(values.array.take(codes), copy=False)


def read_text(column: pd.Series, options: ReadOptions) -> pd.Series:
    codes, values = distinct(column, options)
    return expand(values, codes)
