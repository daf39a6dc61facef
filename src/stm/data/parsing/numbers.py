"""Reading feature columns, whose cells are numbers or categories."""

import numpy as np
import pandas as pd

from stm.data.options import DECIMAL_MARKS, ReadOptions
from stm.data.parsing.cells import VALUE_GAPS, distinct, expand, spell
from stm.data.parsing.table import Table, quote
from stm.errors import InputError

_SPACES = " '’\u00a0\u202f"
_EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def read_feature(table: Table, name: str, options: ReadOptions) -> pd.Series:
    """Floats if every cell is a number; otherwise text, with the numbers in one spelling.

    A cell reads the same whatever the rest of its column holds, or else is refused.
    """
    column = table.column(name)
    if column.dtype.kind in "biuf" and not options.missing:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return pd.Series(np.where(np.isfinite(values), values + 0.0, np.nan))
    codes, text = distinct(column, options, (*VALUE_GAPS, "inf", "-inf", "Inf", "-Inf"))
    numbers = _read_numbers(table, name, codes, text, options)
    is_word = (text.notna() & numbers.isna()).to_numpy()
    if not is_word.any():
        return expand(numbers, codes)
    _refuse_free_text(table, name, text[is_word], int(is_word[codes].sum()), options)
    spelt = numbers.dropna().map(spell).astype("str").reindex(text.index)
    return expand(text.where(is_word, spelt), codes)


def as_numbers(text: pd.Series, mark: str = ".") -> pd.Series:
    """The value of each cell that is a number with this decimal mark, and NaN for the others."""
    point, group = f"[{mark}]", f"[{_SPACES}{',' if mark == '.' else '.'}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    number = rf"[+-]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]{{1,2}})?"
    plain = text.where(text.str.fullmatch(number)).str.replace(group, "", regex=True)
    plain = plain.str.replace(mark, ".").str.removeprefix("+")
    return plain.astype("float64[pyarrow]").astype(float) + 0.0


def _read_numbers(
    table: Table, name: str, codes: np.ndarray, text: pd.Series, options: ReadOptions
) -> pd.Series:
    text = text.str.replace("\u2212", "-").str.lower().replace({"true": "1", "false": "0"})
    by_mark = {mark: as_numbers(text, mark) for mark in ".,"}
    # A typed cell that holds 1.234 has already been read by the user's own software.
    typed = table.validated or table.column(name).dtype != "str"
    unclear = text.str.fullmatch(_EITHER_WAY) & (text.str.contains(",") | (not typed))
    numbers = by_mark["."].fillna(by_mark[","])
    if options.decimal:
        return numbers.mask(unclear, by_mark[DECIMAL_MARKS[options.decimal]])
    if unclear.any():
        alone = by_mark["."].isna() != by_mark[","].isna()
        marks = [mark for mark in ".," if (alone & by_mark[mark].notna()).any()]
        marks = marks or [table.source.decimal]
        agrees = text.str.contains(marks[0], regex=False) & (len(marks) == 1)
        table.refuse(
            (unclear & ~agrees).to_numpy()[codes],
            name,
            "{} could be a decimal, or a thousand times as much",
            "Name the decimal mark: data.decimal=point or data.decimal=comma.",
        )
        numbers = numbers.mask(unclear, by_mark[marks[0]])
    return numbers


def _refuse_free_text(
    table: Table, name: str, words: pd.Series, cells: int, options: ReadOptions
) -> None:
    count = words.nunique()
    key = "free_text" if count > cells / 2 else "categories"
    limit = getattr(options.limits, key)
    if count > limit and not table.validated:
        header = table.source.headers[name]
        raise InputError(
            f"{table.source.name}, column {quote(header)}: {count:,} different values, such as "
            f"{quote(words.iloc[0])}, look like free text. The limit is {limit:,} categories.\n"
            f"Leave the column out with 'data.ignore=[{name}]' "
            f"(and from data.features), group its values, or raise data.limits.{key}."
        )
