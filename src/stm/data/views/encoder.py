"""Features to numbers: robust scaling, one-hot categories and imputed gaps."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MAX_CATEGORIES = 64
MIN_CATEGORY_ROWS = 2
_BLOCK = 20_000
"""Rows that are encoded together, which keeps them in the cache."""
CLIP = 8.0
"""Scaled values stop here, so that one mistyped number cannot saturate a network."""


@dataclass(frozen=True)
class Encoder:
    """Everything, down to whether a column is numeric, is decided by the training rows alone.

    Attributes:
        numbers: each numeric column's median and spread. A gap becomes the median.
        gaps: the columns that also get a 0/1 column for their gaps.
        categories: each text column's commonest values. Any other value is all zeros.
    """

    numbers: dict[str, tuple[float, float]]
    gaps: list[str]
    categories: dict[str, list[str]]

    @classmethod
    def fit(cls, features: pd.DataFrame) -> "Encoder":
        numbers, categories = {}, {}
        gaps: dict[bytes, str] = {}
        for name, column in features.items():
            name, missing = str(name), column.isna().to_numpy()
            if missing.all():
                continue
            values = as_numbers(column)[~missing]
            if np.isnan(values).any():
                counts = as_text(column).value_counts().sort_index()
                counts = counts[(counts >= MIN_CATEGORY_ROWS) & (counts < len(column))]
                common = counts.sort_values(ascending=False, kind="stable")[:MAX_CATEGORIES]
                categories[name] = sorted(common.index)
                continue
            least, low, median, high, most = np.quantile(values, (0, 0.25, 0.5, 0.75, 1))
            if most > least:
                # Flags and rare counts have no interquartile range to speak of.
                spread = max(high - low, float(values.std()))
                numbers[name] = (float(median), float(spread))
            if missing.any():
                gaps.setdefault(np.packbits(missing).tobytes(), name)
        return cls(numbers, list(gaps.values()), categories)

    @property
    def names(self) -> list[str]:
        """What each column of `transform`'s result is."""
        return [
            *self.numbers,
            *(f"{name} missing" for name in self.gaps),
            *(f"{name}: {value}" for name, values in self.categories.items() for value in values),
        ]

    def transform(self, features: pd.DataFrame) -> NDArray[np.float32]:
        """A column that `features` lacks is read as all gaps."""
        features = features.reindex(columns=list({*self.numbers, *self.gaps, *self.categories}))
        matrix = np.empty((len(features), len(self.names)), np.float32)
        for start in range(0, len(features), _BLOCK):
            matrix[start : start + _BLOCK] = self._columns(features[start : start + _BLOCK]).T
        return matrix

    def _columns(self, features: pd.DataFrame) -> NDArray[np.float32]:
        matrix = np.zeros((len(self.names), len(features)), np.float32)
        columns = iter(matrix)
        for name, (median, spread) in self.numbers.items():
            scaled = as_numbers(features[name]) - median
            scaled /= spread
            np.copyto(next(columns), scaled.clip(-CLIP, CLIP, out=scaled), where=~np.isnan(scaled))
        for name in self.gaps:
            next(columns)[:] = np.isnan(as_numbers(features[name]))
        for name, values in self.categories.items():
            codes = pd.Index(values, dtype="str").get_indexer(as_text(features[name]))
            for code in range(len(values)):
                next(columns)[:] = codes == code
        return matrix

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Encoder":
        numbers = {name: (centre, spread) for name, (centre, spread) in content["numbers"].items()}
        return cls(numbers, content["gaps"], content["categories"])


def as_numbers(column: pd.Series) -> NDArray[np.float64]:
    """The column's numbers, with NaN for gaps and for other text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64)
    codes, distinct = pd.factorize(column)
    numbers = pd.to_numeric(pd.Series(distinct, dtype="str"), errors="coerce").to_numpy(np.float64)
    return np.append(np.where(np.isfinite(numbers), numbers, np.nan), np.nan)[codes]


def as_text(column: pd.Series) -> pd.Series:
    """The column as text, with whole numbers spelt alike whether or not it holds other text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("str").str.removesuffix(".0")
    return column.astype("str")
