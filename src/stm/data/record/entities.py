"""One whole-number code for each patient, bed, room, ward and staff member of a cohort."""

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.cohort import Cohort

_KEYS = {
    "ward": ["ward_id"],
    "room": ["ward_id", "room_id"],
    "bed": ["ward_id", "room_id", "bed_id"],
    "patient": ["patient_id"],
    "staff": ["staff_id"],
}
KINDS = tuple(_KEYS)
WARD, ROOM, BED, PATIENT, STAFF = range(len(KINDS))


class Entities:
    """Codes follow the order of the ids, so later arrivals never reorder earlier ones.

    A room that early rows name without its ward, or a bed without its room, has one code for both
    of its names, and is ordered by the earlier.

    Attributes:
        kind: each code's index in `KINDS`.
        name: each code's id, as the user wrote it.
        ward, room: the codes of a place's ward and room as it was first named, or -1.
        later_ward, later_room: the same, as the whole cohort has them.
    """

    def __init__(self, cohort: Cohort) -> None:
        tables = cohort.tables()
        self._ids: dict[str, pd.Index] = {}
        self._codes: dict[str, tuple[pd.Index, Ints]] = {}
        first, last, count = [], [], 0
        for kind, key in _KEYS.items():
            mentions = [
                table[key].drop_duplicates() for table in tables.values() if set(key) <= set(table)
            ]
            ids = pd.concat(mentions).dropna(subset=key[-1]).drop_duplicates()
            ids = ids.sort_values(key, ignore_index=True)
            earliest, fullest = _namesakes(ids)
            distinct, code = np.unique(earliest, return_inverse=True)
            self._ids[key[-1]] = pd.Index(ids[key[-1]].unique())
            self._codes[kind] = pd.Index(self._key(kind, ids)), count + code
            first.append(ids.iloc[distinct])
            last.append(ids.iloc[fullest[distinct]])
            count += len(distinct)
        self.kind = np.repeat(np.arange(len(KINDS)), [len(ids) for ids in first])
        self.name = np.concatenate([ids.iloc[:, -1].to_numpy(object) for ids in first])
        self.ward, self.room, ward, self.later_room = (
            np.concatenate([self.codes(level, ids) for ids in names])
            for names in (first, last)
            for level in ("ward", "room")
        )
        self.later_ward = np.maximum(ward, pick(ward, self.later_room, -1))

    def codes(self, kind: str, table: pd.DataFrame) -> Ints:
        """The code of the `kind` that each row names, or -1."""
        if not set(_KEYS[kind]) <= set(table) or table.empty:
            return np.full(len(table), -1)
        keys, codes = self._codes[kind]
        return pick(codes, keys.get_indexer(self._key(kind, table)), -1)

    def _key(self, kind: str, table: pd.DataFrame) -> Ints:
        """One number for each combination of ids, a blank being one of them."""
        key = np.zeros(len(table), np.int64)
        for column in _KEYS[kind]:
            known, (rows, distinct) = self._ids[column], pd.factorize(table[column])
            key = key * (len(known) + 1) + pick(known.get_indexer(distinct) + 1, rows, 0)
        return key

    def places(self, table: pd.DataFrame) -> dict[str, Ints]:
        """The ward, room and bed of each row."""
        return {kind: self.codes(kind, table) for kind in ("ward", "room", "bed")}

    def subjects(self, table: pd.DataFrame) -> Ints:
        """What each row of a table with a `subject` column is about."""
        codes = np.full(len(table), -1)
        for kind in ("patient", "bed", "room"):
            rows = (table["subject"] == kind).to_numpy(bool)
            codes[rows] = self.codes(kind, table)[rows] if rows.any() else -1
        return codes

    def names(self, codes: Ints) -> pd.arrays.StringArray:
        """The user's id for each code, and a gap for -1."""
        return pd.array(pick(self.name, codes, None), dtype="str")


def _namesakes(ids: pd.DataFrame) -> tuple[Ints, Ints]:
    """For each name of a place, the rows of its least and its most complete name."""
    earliest, fullest = np.arange(len(ids)), np.arange(len(ids))
    blanks = ids.isna().sum(axis=1)
    if not blanks.any() or blanks.nunique() == 1:
        return earliest, fullest
    namesakes = ids.groupby(ids.columns[-1]).indices
    for row in blanks[blanks > 0].sort_values(kind="stable").index:
        stated = ids.iloc[row].dropna()
        others = ids.iloc[namesakes[stated.iloc[-1]]]
        fits = others.index[(others[stated.index] == stated).all(axis=1)].drop(row)
        # Two names that were in use side by side cannot share a past.
        if len(set(fullest[fits])) == 1 and earliest[fits[0]] in fits:
            earliest[earliest == earliest[fits[0]]] = row
            fullest[row] = fullest[fits[0]]
    return earliest, fullest
