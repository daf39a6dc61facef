"""The user's own columns, as `table.column`."""

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.time_rule import known_day
from stm.data.features.blocks import Columns, Queries, block
from stm.data.record.as_of import AsOfIndex


@block(None)
def own_columns(at: Queries) -> Columns:
    record, entity, day, queries = at.record, at.entity, at.day, at.table
    cohort, entities = record.cohort, record.entities
    columns: Columns = {}

    def take(table: str, source: pd.DataFrame, rows: Ints) -> None:
        for name in cohort.features[table]:
            columns[f"{table}.{name}"] = source[name].array.take(rows, allow_fill=True)

    def holding(table: str, source: pd.DataFrame, subject: Ints, known: Ints) -> None:
        """Each column's latest value, from a table in time order."""
        held = source[list(cohort.features[table])].groupby(subject).ffill()
        take(table, held, AsOfIndex(subject, known).latest(entity, day))

    take("stays", cohort.stays, at.stay)
    for table, kind, key in (("patients", "patient", entity), ("rooms", "room", at.room)):
        source = getattr(cohort, table)
        row_of = np.full(len(entities.kind) + 1, -1)
        row_of[entities.codes(kind, source)] = np.arange(len(source))
        take(table, source, np.where(key >= 0, row_of[key], -1))
    if cohort.features["observations"]:
        seen = cohort.observations.sort_values("observed_at", kind="stable")
        holding("observations", seen, entities.subjects(seen), known_day(seen["observed_at"]))
    if cohort.features["swabs"]:
        taken = record.occasions.rename(columns=lambda name: name.removeprefix("swabs."))
        holding("swabs", taken, taken["entity"].to_numpy(), taken["day"].to_numpy() + 1)
        for name in (f"swabs.{name}" for name in cohort.features["swabs"]):
            if name in queries:
                own = pd.Series(queries[name].array, dtype=columns[name].dtype)
                columns[name] = own.fillna(pd.Series(columns[name])).array
    return columns
