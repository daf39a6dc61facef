"""From the user's tables to validated ones."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from stm.data.cohort.places import fill_places
from stm.data.cohort.screens import choose_screen, keep_grown_cultures, refuse_pooled_screens
from stm.data.cohort.spellings import merge_spellings
from stm.data.cohort.stay_ends import settle_stay_ends
from stm.data.cohort.subjects import settle_subjects
from stm.data.cohort.superseded import drop_answered_swabs
from stm.data.options import ReadOptions
from stm.data.parsing.cells import read_text
from stm.data.parsing.headers import name_columns, refuse_unused_mappings
from stm.data.parsing.numbers import as_numbers, read_feature
from stm.data.parsing.order import distinct_rows, row_keys
from stm.data.parsing.table import PART, Table, quote, stacked
from stm.data.parsing.time_zones import refuse_unknown_zone
from stm.data.parsing.times import read_times
from stm.data.parsing.words import VOCABULARY, read_words
from stm.data.reshaping import RESHAPINGS
from stm.data.schema import PLACE, SCHEMAS, TIMES

_NEVER_BLANK = {
    "swabs": ("sampled_at",),
    "stays": ("patient_id", "start"),
    "patients": ("patient_id",),
    "rooms": ("room_id",),
    "observations": ("observed_at",),
    "contacts": ("patient_id", "staff_id", "contact_at"),
    "susceptibilities": ("specimen_id",),
}
_SORTED_BY = {
    "swabs": ("sampled_at",),
    "observations": ("observed_at",),
    "contacts": ("contact_at",),
}


Given: TypeAlias = pd.DataFrame | Table | Iterator[Table] | None
"""Files come one by one, so that their text is freed as soon as it has been read."""


def validate(
    given: Mapping[str, Given], options: ReadOptions, shifted_dates: bool
) -> tuple[dict[str, Table], dict[str, tuple[str, ...]], dict[str, str]]:
    """Every table, validated and in canonical order; the feature columns of each; and the
    conventions that the rows follow, as options."""
    tables, features = {}, {}
    for name in SCHEMAS:
        named = [name_columns(name, each, options) for each in _parts(given[name])]
        tables[name] = stacked([table for table, _ in named])
        features[name] = tuple(sorted({feature for _, own in named for feature in own}))
    del named
    refuse_unused_mappings(tables, options)
    for reshape in RESHAPINGS:
        reshape(tables, options)
    pa.default_memory_pool().release_unused()
    features["stays"] += features["moves"]
    choose_screen(tables["swabs"], options)
    for name, table in tables.items():
        _read_cells(name, table, features[name], options)
    keep_grown_cultures(tables["swabs"])
    refuse_unknown_zone(tables.values())
    merge_spellings(tables, options)
    conventions = {"end_dates": settle_stay_ends(tables["stays"], options)}
    if len(orders := set().union(*(table.source.date_orders for table in tables.values()))) == 1:
        conventions["date_order"] = orders.pop()
    if not shifted_dates:
        refuse_pooled_screens(tables["swabs"], options)
        _refuse_long_span(tables, options)

    settle_subjects(tables["swabs"], options)
    settle_subjects(tables["observations"], options)
    _keep_subject_ids(tables["observations"].cells)
    fill_places(tables, options)
    drop_answered_swabs(tables["swabs"])

    for name, table in tables.items():
        table.keep(distinct_rows(table.cells, _SORTED_BY.get(name, ())), "repeated")
    _refuse_second_rows(tables["patients"], ["patient_id"], "patient")
    _refuse_second_rows(tables["rooms"], ["ward_id", "room_id"], "room")
    _merge_ties(tables["observations"], features["observations"])
    return tables, features, {key: value for key, value in conventions.items() if value}


def _parts(given: Given) -> Iterable[pd.DataFrame | Table | None]:
    return given if isinstance(given, Iterator) else [given]


def _read_cells(name: str, table: Table, features: tuple[str, ...], options: ReadOptions) -> None:
    cells = {}
    gaps = pd.Series(np.nan, index=table.cells.index, dtype="str")
    for column in SCHEMAS[name].columns:
        if column in table.derived:
            cells[column] = table.cells[column]
        elif column in TIMES:
            cells[column] = read_times(table, column, options)
        elif column not in table.cells:
            cells[column] = gaps
        elif column in VOCABULARY:
            cells[column] = read_words(table, column, options)
        else:
            cells[column] = read_text(table.cells[column], options)
    for column in _NEVER_BLANK[name]:
        table.refuse(
            cells[column].isna(),
            column,
            f"the row has no {column} (a blank or NA is a gap)",
            "Fill it in, or remove the row.",
        )
    if name == "swabs" and "result" not in table.derived:
        cells["result"] = (
            (cells["result"] == "positive")
            .astype(float)
            .where(cells["result"].isin(["positive", "negative"]))
        )
    if name == "swabs":
        cells["condition"] = cells["condition"].str.lower()
    for column in features:
        if column not in cells:
            cells[column] = read_feature(table, column, options)
    table.cells = pd.DataFrame(cells, copy=False)


def _refuse_long_span(tables: Mapping[str, Table], options: ReadOptions) -> None:
    columns = [
        (table, column)
        for name, table in tables.items()
        for column in SCHEMAS[name].columns
        if column in TIMES and table.cells[column].notna().any()
    ]
    if not columns:
        return
    first = min(table.cells[column].min() for table, column in columns)
    last = max(table.cells[column].max() for table, column in columns)
    if last.year - first.year <= options.limits.years:
        return
    usual = columns[0][0].cells[columns[0][1]].dt.year.median()
    stray = first if usual - first.year > last.year - usual else last
    for table, column in columns:
        table.refuse(
            table.cells[column] == stray,
            column,
            f"{stray.date()} makes the cohort span {last.year - first.year:,} years, "
            f"and the limit is {options.limits.years}",
            "Correct the year. If the date stands for 'none yet', blank it or list it in "
            "data.missing. If it is right, raise data.limits.years.",
        )


def _keep_subject_ids(observations: pd.DataFrame) -> None:
    """Blank the ids that do not name the subject, so that a subject has one series of values."""
    subject = observations["subject"]
    observations["patient_id"] = observations["patient_id"].where(subject == "patient")
    for column in PLACE:
        observations[column] = observations[column].mask(subject == "patient")
    observations["bed_id"] = observations["bed_id"].where(subject == "bed")


def _refuse_second_rows(table: Table, keys: list[str], what: str) -> None:
    again = np.flatnonzero(table.cells.duplicated(keys))
    if len(again):
        pair = table.cells.iloc[[again[0] - 1, again[0]]]
        column = pair.nunique(dropna=False).idxmax()
        table.fail(
            again[:1],
            column,
            f"{{}} differs from row {table.source.rows[again[0] - 1] % PART}, which is also {what} "
            f"{quote(pair[keys[-1]].iloc[0])}",
            f"Keep one row per {what}. Values that change belong in observations, with their time.",
        )


def _merge_ties(table: Table, features: tuple[str, ...]) -> None:
    """One row per subject and time: the highest number, or else the last word by alphabet."""
    keys = row_keys(table.cells, ["observed_at", *SCHEMAS["observations"].columns[:-1]])
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    if len(starts) == len(keys):
        return
    merged = {}
    for name in features:
        codes, values = pd.factorize(table.cells[name], sort=True)
        order = np.arange(len(values))
        if values.dtype == "str":
            order = np.argsort(
                as_numbers(pd.Series(values)).fillna(-np.inf).to_numpy(), stable=True
            )
        ranks = np.append(np.argsort(order), -1)[codes]
        merged[name] = values[order].array.take(np.maximum.reduceat(ranks, starts), allow_fill=True)
    table.keep(starts, "merged with another for the same subject and time")
    table.cells = table.cells.assign(**{name: pd.Series(merged[name]) for name in features})
