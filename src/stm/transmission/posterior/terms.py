"""The user's columns as the terms of a regression, in units that a reader can quote."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.data.features.blocks import Queries
from stm.data.privacy import LEAST_PATIENTS, grid_for, is_record_number, patients_of, rounded
from stm.transmission.columns import Cells, read_cells

MAX_TERMS = 16
_CLIP = 4.0


class Terms(NamedTuple):
    """Attributes:
    names: such as `patients.age, per 15` and `patients.sex: m, against f`.
    values: `[profiles, terms]`, centred. A profile is a distinct row of values.
    rotation: from weights on `values` to those on the named terms. `values` are principal
        components, which leaves the prior as it is and lets each weight be drawn alone.
    profile: that of each query.
    left_out: how many terms there were beyond `MAX_TERMS`.
    """

    names: list[str]
    values: np.ndarray
    rotation: np.ndarray
    profile: np.ndarray
    left_out: int


def terms_of(rows: Queries) -> Terms:
    """Each column's first term comes before any column's second."""
    cells = read_cells(rows)
    found = [
        (rank, name, *term)
        for name, column in cells.items()
        for rank, term in enumerate(_candidates(column, rows.entity))
    ]
    kept = sorted(sorted(found, key=lambda term: term[0])[:MAX_TERMS], key=lambda term: term[1])
    profile, columns = np.zeros(len(rows.day), np.int64), []
    for _, name, _, word, unit in kept:
        numbers, code, _ = cells[name]
        raw = numbers / unit if word < 0 else np.where(code < 0, np.nan, code == word)
        column = np.nan_to_num(raw - np.nanmean(raw)).clip(-_CLIP, _CLIP)
        # A hundredth of a unit changes no estimate, and keeps the profiles few.
        columns.append(column.round(2).astype(np.float32))
        profile = pd.factorize(profile * 1000 + np.rint(100 * column).astype(np.int64) + 500)[0]
    _, first = np.unique(profile, return_index=True)
    values = np.array([column[first] for column in columns], float).reshape(-1, len(first))
    names = [name + words for _, name, words, *_ in kept]
    rotation = np.linalg.eigh(values * np.bincount(profile) @ values.T)[1]
    left_out = len(found) - len(kept)
    return Terms(names, values.T @ rotation, rotation, profile.astype(np.int32), left_out)


def _candidates(cells: Cells, patient: np.ndarray) -> list[tuple[str, int, float]]:
    """Each term's words, its category or -1, and its unit."""
    numbers, code, words = cells
    terms, filled = [], ~np.isnan(numbers)
    if filled.any() and not is_record_number(numbers, patient):
        unusual = filled & (numbers != np.median(numbers[filled]))
        if len(np.unique(patient[unusual])) >= LEAST_PATIENTS:
            if np.isin(numbers[filled], (0, 1)).all():
                terms.append(("", -1, 1.0))
            else:
                spread = float(np.nanstd(numbers))
                unit = rounded(spread, 2 * grid_for(spread))
                terms.append((f", per {unit:g}", -1, unit))
    worded = np.append(words != "", False)[code]
    sizes = patients_of(pd.Series(code[worded]), patient[worded])
    common = sizes[sizes >= LEAST_PATIENTS].sort_values(ascending=False, kind="stable").index
    return terms + [(f": {words[k]}, against {words[common[0]]}", k, 1.0) for k in common[1:]]
