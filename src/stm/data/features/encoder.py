"""Features to numbers: robust scaling, one-hot categories and imputed gaps."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.data.parsing.words import fold
from stm.data.privacy import LEAST_PATIENTS, grid_for, is_record_number, patients_of, rounded

MAX_CATEGORIES = 64
_OUR_WORDS = ("subject", "cleaning")
_BLOCK = 1024
"""Rows that are encoded together, which keeps them in the cache."""
CLIP = 8.0
"""Scaled values stop here, so that one mistyped number cannot saturate a network."""


@dataclass(frozen=True)
class Encoder:
    """Everything, down to whether a column is numeric, is decided by the training rows alone.

    It is saved with a model, so it holds nothing that belongs to fewer than five patients.

    Attributes:
        numbers: each numeric column's median and spread. A gap becomes the median.
        gaps: the columns that also get a 0/1 column for their gaps.
        categories: each text column's commonest values. Any other value is all zeros.
        steps: what the user's numbers are rounded to, so that no tree splits on an exact value.
        any_case: whether `Male` is `male`.
    """

    numbers: dict[str, tuple[float, float]]
    gaps: list[str]
    categories: dict[str, list[str]]
    steps: dict[str, float] = field(default_factory=dict)
    any_case: bool = False

    @classmethod
    def fit(cls, features: pd.DataFrame, owners: NDArray[Any]) -> "Encoder":
        """`owners` has, for each row, the patient (or else the surface) that it tells of."""
        numbers, categories, steps = {}, {}, {}
        gaps: dict[bytes, str] = {}
        for name, column in features.items():
            name, filled = str(name), column.notna().to_numpy()
            values = as_numbers(column)
            known = ~np.isnan(values)
            is_numeric = 2 * known.sum() > filled.sum()
            if (words := filled & ~(known & is_numeric)).any():
                least = 1 if name in _OUR_WORDS else LEAST_PATIENTS
                categories[name] = _common(as_text(column).where(words), owners, least)
            if not is_numeric or ("." in name and _is_personal(name, values, owners)):
                continue
            lowest, low, median, high, highest = np.quantile(values[known], (0, 0.25, 0.5, 0.75, 1))
            if highest > lowest:
                # Flags and rare counts have no interquartile range to speak of.
                spread = max(high - low, float(values[known].std()))
                if "." in name:
                    step = grid_for(spread)
                    median, spread, steps[name] = (
                        rounded(median, step),
                        rounded(spread, step),
                        step / 10,
                    )
                numbers[name] = (float(median), float(spread))
            if not known.all():
                gaps.setdefault(np.packbits(known).tobytes(), name)
        return cls(numbers, list(gaps.values()), categories, steps, any_case=True)

    @property
    def names(self) -> list[str]:
        """What each encoded column is."""
        return [
            *self.numbers,
            *(f"{name} missing" for name in self.gaps),
            *(f"{name}: {value}" for name, values in self.categories.items() for value in values),
        ]

    @property
    def origins(self) -> list[str]:
        """The feature behind each of `names`."""
        return [
            *self.numbers,
            *self.gaps,
            *(name for name, values in self.categories.items() for _ in values),
        ]

    @property
    def sources(self) -> list[int]:
        """For each column of `transform`'s result, its position in `names`."""
        return list(range(len(self.names)))

    @property
    def columns(self) -> list[str]:
        """The features that it reads."""
        return list(dict.fromkeys([*self.numbers, *self.gaps, *self.categories]))

    def transform(self, features: pd.DataFrame) -> NDArray[np.float32]:
        """A column that `features` lacks is read as all gaps."""
        given, rows = dict(features.items()), len(features)
        gap = pd.Series(np.full(rows, np.nan))
        numbers = {
            name: as_numbers(given.get(name, gap), any_float=True)
            for name in {*self.numbers, *self.gaps}
        }
        flags = [np.isnan(numbers[name]) for name in self.gaps]
        for name, values in self.categories.items():
            flags += list(self.category_of(name, given.get(name, gap)) == np.c_[: len(values)])
        matrix = np.empty((rows, len(self.numbers) + len(flags)), np.float32)
        for block in (slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)):
            if self.numbers:
                raw = np.array([numbers[name][block] for name in self.numbers], np.float64)
                matrix[block, : len(self.numbers)] = self._scaled(raw).T
            if flags:
                matrix[block, len(self.numbers) :] = np.array([each[block] for each in flags]).T
        return matrix

    def _scaled(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """In place, for a row of each of `numbers`."""
        median, spread = np.array(list(self.numbers.values())).T[..., None]
        values -= median
        for k, name in enumerate(self.numbers):
            if step := self.steps.get(name):
                values[k] = (values[k] / step).round() * step
        values /= spread
        values[np.isnan(values.clip(-CLIP, CLIP, out=values))] = 0
        return values

    def category_of(self, name: str, column: pd.Series) -> NDArray[np.intp]:
        """Each cell's position among the column's `categories`, or -1."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, found = column.array.codes, column.dtype.categories
        else:
            codes, found = column.array.factorize()
        words = found.tolist() if found.dtype == "str" else as_text(pd.Series(found)).tolist()
        key = _folded_word if self.any_case else str
        position = {key(word): k for k, word in enumerate(self.categories[name])}
        return np.array([*(position.get(key(word), -1) for word in words), -1])[codes]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Encoder":
        numbers = {name: (centre, spread) for name, (centre, spread) in content["numbers"].items()}
        return cls(**{**content, "numbers": numbers})


def _common(words: pd.Series, owners: NDArray[Any], least: int) -> list[str]:
    """The commonest words that enough patients share, each in its commonest spelling."""
    keys = folded(words)
    rows, patients = keys.value_counts().sort_index(), patients_of(keys, owners)
    kept = rows[(patients >= least) & rows.between(2, len(words) - 1)]
    kept = kept.sort_values(ascending=False, kind="stable")[:MAX_CATEGORIES]
    spellings = words.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = pd.Series(spellings.index, folded(pd.Series(spellings.index)))
    return sorted(spellings[~spellings.index.duplicated()][kept.index])


def _is_personal(name: str, values: NDArray[np.float64], owners: NDArray[Any]) -> bool:
    if len(pd.unique(owners[~np.isnan(values)])) < LEAST_PATIENTS:
        return True
    return name.startswith(("patients.", "stays.", "swabs.")) and is_record_number(values, owners)


def folded(text: pd.Series) -> pd.Series:
    """Without case, spacing or a final full stop, in which typed words differ."""
    codes, distinct = pd.factorize(text)
    keys = pd.array(list(map(_folded_word, distinct)), dtype="str")
    return pd.Series(keys.take(codes, allow_fill=True), text.index)


def _folded_word(word: str) -> str:
    return fold(word).rstrip(".")


def as_numbers(column: pd.Series, any_float: bool = False) -> NDArray[Any]:
    """The column's numbers, with NaN for gaps and for other text.

    They are in double precision, unless `any_float` spares a copy.
    """
    if any_float and column.dtype == np.float32:
        return column.to_numpy()
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64)
    codes, distinct = pd.factorize(column)
    numbers = pd.to_numeric(pd.Series(distinct, dtype="str"), errors="coerce").to_numpy(np.float64)
    return np.append(np.where(np.isfinite(numbers), numbers, np.nan), np.nan)[codes]


def as_text(column: pd.Series) -> pd.Series:
    """The column as text, with whole numbers spelt alike whether or not it holds other text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        words = column.cat.categories.astype("str").array
        return pd.Series(words.take(column.cat.codes.to_numpy(), allow_fill=True), column.index)
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("str").str.removesuffix(".0")
    return column.astype("str")
