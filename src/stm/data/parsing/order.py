"""One order for a table's rows, whatever order they came in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def row_keys(cells: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """Integers that sort as the rows do by `columns` (gaps last), and are equal where they are."""
    keys, size = np.zeros(len(cells), dtype=np.int64), 1
    for name in columns:
        if cells[name].isna().all():
            continue
        codes, values = pd.factorize(cells[name], sort=True)
        width = len(values) + 1
        if size * width >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            size = len(distinct)
            if size == len(keys):
                break
        keys = keys * width + codes % width
        size *= width
    return keys


def distinct_rows(cells: pd.DataFrame, first: Sequence[str]) -> np.ndarray:
    """The position of each distinct row, sorted by the `first` columns and then by the rest."""
    columns = [*first, *(name for name in cells.columns if name not in first)]
    return np.unique(row_keys(cells, columns), return_index=True)[1]
