"""One whole-number code for each patient, bed, room, ward and staff member of a cohort."""

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import Ints, pick

_KEYS = {
    "ward": ["ward_id"],
    "room": ["ward_id", "room_id"],
    "bed": ["ward_id", "room_id", "bed_id"],
    "patient": ["patient_id"],
    "staff": ["staff_id"],
}
KINDS = tuple(_KEYS)
WARD, ROOM, BED, PATIENT, STAFF = range(len(KINDS))


class Layout:
    """Codes follow the order of the ids, so later arrivals never reorder earlier ones.

    Attributes:
        kind: each code's index in `KINDS`.
        name: each code's id, as the user wrote it.
        ward, room: the codes of a place's ward and room, or -1.
    """

    def __init__(self, cohort: Cohort) -> None:
        tables = cohort.tables()
        self._codes: dict[str, pd.DataFrame] = {}
        count = 0
        for kind, key in _KEYS.items():
            mentions = [
                table[key].drop_duplicates() for table in tables.values() if set(key) <= set(table)
            ]
            ids = pd.concat(mentions).dropna(subset=key[-1]).drop_duplicates().sort_values(key)
            self._codes[kind] = ids.assign(code=np.arange(count, count + len(ids)))
            count += len(ids)
        found = self._codes.values()
        self.kind = np.repeat(np.arange(len(KINDS)), [len(ids) for ids in found])
        self.name = np.concatenate([ids.iloc[:, -2].to_numpy(object) for ids in found])
        self.ward = np.concatenate([self.codes("ward", ids) for ids in found])
        self.room = np.concatenate([self.codes("room", ids) for ids in found])

    def codes(self, kind: str, table: pd.DataFrame) -> Ints:
        """The code of the `kind` that each row names, or -1."""
        key, known = _KEYS[kind], self._codes[kind]
        if not set(key) <= set(table) or table.empty or known.empty:
            return np.full(len(table), -1)
        group = table.groupby(key, dropna=False, sort=False).ngroup().to_numpy()
        member = np.empty(group.max() + 1, np.int64)
        member[group] = np.arange(len(group))
        distinct = table[key].iloc[member]
        matched = distinct.merge(known, on=key, how="left")["code"]
        return matched.fillna(-1).to_numpy(np.int64)[group]

    def places(self, table: pd.DataFrame) -> dict[str, Ints]:
        """The ward, room and bed of each row."""
        return {kind: self.codes(kind, table) for kind in ("ward", "room", "bed")}

    def subjects(self, table: pd.DataFrame) -> Ints:
        """What each row of a table with a `subject` column is about."""
        codes = np.full(len(table), -1)
        for kind in ("patient", "bed", "room"):
            rows = (table["subject"] == kind).to_numpy(bool)
            codes[rows] = self.codes(kind, table[rows])
        return codes

    def names(self, codes: Ints) -> pd.arrays.StringArray:
        """The user's id for each code, and a gap for -1."""
        return pd.array(pick(self.name, codes, None), dtype="str")
