"""Ids that are written in several ways."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.table import Table
from stm.data.schema import PLACE, SCHEMAS

IDS = ("patient_id", *PLACE, "staff_id", "specimen_id", "admission_id")


def without_case(ids: pd.Series) -> pd.Series:
    return ids.str.lower().str.replace("[\\s\u00a0]+", " ", regex=True)


def loosely(ids: pd.Series) -> pd.Series:
    """Without what a spreadsheet or a typist changes: leading zeros, a final `.0`, and case."""
    return without_case(ids.str.replace(r"(\d)\.0+$", r"\1", regex=True)).str.replace(
        r"^0+(.)", r"\1", regex=True
    )


def _as_place(names: pd.Series) -> pd.Series:
    return without_case(names.str.normalize("NFKC")).str.rstrip(".")


def merge_spellings(tables: Mapping[str, Table], options: ReadOptions) -> None:
    """`ICU` and `icu` are one ward. Other ids can differ so on purpose, so the user must say."""
    loose = options.ids == "loose"
    key_of = loosely if loose else _as_place
    for column in IDS if loose else PLACE:
        having = {n: t for n, t in tables.items() if column in t.source.headers and len(t.cells)}
        if not having:
            continue
        spelt = pd.concat([pd.Series(t.cells[column].unique()) for t in having.values()])
        spelt = spelt.dropna().drop_duplicates()
        keys = key_of(spelt)
        if keys.is_unique:
            continue
        names = pd.concat([_first_used(name, table, column) for name, table in having.items()])
        names["key"] = key_of(names[column])
        # Zeros are kept. Otherwise the first spelling is, so that later rows rename nothing.
        names["lost"] = -names[column].str.extract("^(0*)")[0].str.len()
        names = names.sort_values(["lost", "since", column])
        names["kept"] = names.groupby("key")[column].transform("first")
        renamed = names[names[column] != names["kept"]].drop_duplicates(column)
        for table in having.values():
            kept = table.cells[column].map(renamed.set_index(column)["kept"]).astype("str")
            table.count(kept.count(), f"with another spelling of their {column}")
            table.cells[column] = kept.fillna(table.cells[column])


def _first_used(name: str, table: Table, column: str) -> pd.DataFrame:
    time = SCHEMAS[name].time
    since = table.cells[time].to_numpy().view(np.int64) if time else np.iinfo(np.int64).min
    return table.cells[[column]].assign(since=since).groupby(column, as_index=False).min()
