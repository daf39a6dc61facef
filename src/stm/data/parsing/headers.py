"""Matching the user's headers to our columns."""

import difflib
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions, Remembered, listed
from stm.data.parsing.cells import spell
from stm.data.parsing.split_times import join_split_times
from stm.data.parsing.table import Source, Table, quote, quote_all
from stm.data.parsing.words import read_by_yaml_as
from stm.data.schema import (
    SCHEMAS,
    TIMES,
    mapped_headers,
    normalise,
    refuse_too_many_rows,
    squash,
)
from stm.errors import InputError, UnknownHeaders

# Of our own columns, only these are certain before the outcome is.
KNOWN_AT_THE_START = ("site", "condition", "cleaning", "ward_id", "room_id", "bed_id")


def name_columns(
    name: str, given: pd.DataFrame | Table | None, options: ReadOptions
) -> tuple[Table, tuple[str, ...]]:
    """The columns that will be read, under our names, and which of them are features."""
    table = _as_table(name, given)
    source, schema = table.source, SCHEMAS[name]
    refuse_too_many_rows(len(table.cells), name, source.name, options)
    table.validated = _came_from_a_cohort(name, table.cells)
    mapped = {} if table.validated else mapped_headers(name, options)
    times = [header for column in TIMES for header in mapped.get(column, ())]
    table.cells = join_split_times(table.cells, times, options)
    headers = [spell(header).strip() for header in table.cells.columns]

    unwanted = {squash(header) for header in listed(options.ignore)}
    if mapped:
        unwanted |= {
            squash(c) for c, header in options.columns.get(name, {}).items() if header is None
        }
    free = {
        position: header
        for position, header in enumerate(headers)
        if squash(header) not in unwanted and not re.fullmatch(r"\W*|Unnamed: \d+", header)
    }
    found: dict[str, int] = {}
    for column, names in [*mapped.items(), *((column, [column]) for column in schema.columns)]:
        if column not in found and (position := _find(names, free, source)) is not None:
            found[column] = position
    found = _without_borrowed(found, mapped, headers)
    free = {position: header for position, header in free.items() if position not in found.values()}
    if headers or name == "swabs":
        _require_columns(name, found, free, headers, source)

    features = _features(name, found, free, source, options) if headers else {}
    found |= features
    source.headers = {column: headers[position] for column, position in found.items()}
    source.ignored = [
        header or f"column {position + 1}, which has no header"
        for position, header in enumerate(headers)
        if position not in found.values()
        and (header or _filled(table.cells.iloc[:, position]).any())
    ]
    taken = {squash(headers[at]): column for column, at in found.items()}
    own_names = set(map(squash, headers))
    source.passed_over = [
        c for c in schema.columns if squash(c) in own_names and taken.get(squash(c)) != c
    ]
    if name in ("swabs", "susceptibilities") or (name == "moves" and "event" not in found):
        table.spare = {h: table.cells.iloc[:, at].set_axis(source.rows) for at, h in free.items()}
    table.drop(_empty_rows(table.cells), "empty")
    table.cells = table.cells.iloc[:, list(found.values())].set_axis(list(found), axis=1)
    return table, tuple(sorted(features))


def refuse_unused_mappings(tables: Mapping[str, Table], options: ReadOptions) -> None:
    """A mistyped header would otherwise leave its column unread, or let another be read."""
    if tables["swabs"].validated:
        return
    for key, value in options.columns.items():
        scope = [key] if key in SCHEMAS else list(SCHEMAS)
        for column, header in value.items() if key in SCHEMAS else [(key, value)]:
            wanted = listed(header)
            sources = [
                tables[name].source
                for name in scope
                if column in SCHEMAS[name].columns
                and tables[name].source.headers
                and not tables[name].validated
                and (key == name or column not in options.columns.get(name, {}))
            ]
            used = any(
                _is_named(source.headers[column], name)
                for source in sources
                if column in source.headers
                for name in wanted
            )
            if sources and not used and not all(isinstance(name, Remembered) for name in wanted):
                option = f"{key}.{column}" if key in SCHEMAS else key
                spare = [header for source in sources for header in source.ignored]
                spare += [source.headers[column] for source in sources if column in source.headers]
                raise InputError(
                    f"data.columns.{option} names {quote_all(wanted)}, which is not a "
                    f"header in {' or '.join(source.name for source in sources)}.\n"
                    f"Name the right one, or null. To choose from: {quote_all(spare) or 'none'}."
                )


def override(key: str, value: str) -> str:
    """An override as it can be pasted into a shell."""
    plain = re.fullmatch(r"\w+", value, flags=re.ASCII)
    return f"{key}={value}" if plain else shlex.quote(f'{key}="{quote(value)[1:-1]}"')


def _as_table(name: str, given: pd.DataFrame | Table | None) -> Table:
    if isinstance(given, Table):
        return Table(given.cells, deepcopy(given.source))
    cells = pd.DataFrame() if given is None else given
    if not isinstance(cells, pd.DataFrame):
        raise InputError(
            f"{name} must be a pandas DataFrame, not {type(given).__name__}. "
            "To read files, call read_cohort(path)."
        )
    named_index = all(level and level not in cells.columns for level in cells.index.names)
    return Table(cells.reset_index(drop=not named_index), Source(name, np.arange(len(cells)) + 1))


def _came_from_a_cohort(name: str, cells: pd.DataFrame) -> bool:
    """The user's mappings must not be applied twice: their `1` may mean negative."""
    schema = SCHEMAS[name]
    return (
        tuple(cells.columns[: len(schema.columns)]) == schema.columns
        and cells.columns.is_unique
        and schema.time is not None
        and cells[schema.time].dtype.kind == "M"
        and ("result" not in schema.columns or cells["result"].dtype.kind == "f")
    )


def _is_named(header: str, name: Any) -> bool:
    return squash(header) == squash(name) or read_by_yaml_as(header, name)


def _find(names: list[Any], free: dict[int, str], source: Source) -> int | None:
    for name in names:
        exact = [at for at, header in free.items() if header == str(name)]
        # A header that the user typed exactly settles a tie; one of our own names does not.
        alike = [at for at, header in free.items() if _is_named(header, name)]
        matches = exact if exact and name != normalise(name) else alike
        if len(matches) > 1:
            raise _same_name(matches, free, source)
        if matches:
            return matches[0]
    return None


def _without_borrowed(
    found: dict[str, int], mapped: dict[str, list[Any]], headers: list[str]
) -> dict[str, int]:
    """With `room_id=bed_id`, the header `bed_id` holds rooms, and so no longer holds beds."""
    moved = {at for column, at in found.items() if squash(headers[at]) != squash(column)}
    return {
        column: at
        for column, at in found.items()
        if at not in moved or squash(headers[at]) != squash(column) or mapped.get(column)
    }


def _same_name(positions: list[int], free: dict[int, str], source: Source) -> InputError:
    first, second = positions[:2]
    return InputError(
        f"{source.name}: columns {first + 1} ({quote(free[first])}) and {second + 1} "
        f"({quote(free[second])}) have the same name.\nRename or remove one of them."
    )


def _require_columns(
    name: str, found: dict[str, int], free: dict[int, str], headers: list[str], source: Source
) -> None:
    if missing := [one_of for one_of in SCHEMAS[name].required if not found.keys() & set(one_of)]:
        raise lacks_columns(name, missing, free.values(), headers, source)


def lacks_columns(
    name: str,
    missing: Sequence[Sequence[str]],
    unread: Iterable[str],
    headers: Iterable[str],
    source: Source,
) -> UnknownHeaders:
    spare = {normalise(header): header for header in unread}
    fixes = []
    for column, *_ in missing:
        close = difflib.get_close_matches(column, spare, n=1, cutoff=0.65)
        fixes.append(override(f"data.columns.{column}", spare[close[0]] if close else "HEADER"))
    return UnknownHeaders(
        f"{source.name} has no column for {'; '.join(' or '.join(names) for names in missing)}.\n"
        f"Its headers are: {quote_all(filter(None, headers), most=20) or 'none'}.\n"
        f"Say which is which: {' '.join(fixes)} (data.columns.{name}.COLUMN for this table alone)."
    )


def _features(
    name: str, found: dict[str, int], free: dict[int, str], source: Source, options: ReadOptions
) -> dict[str, int]:
    schema = SCHEMAS[name]
    features: dict[str, int] = {}
    if schema.others_are_features:
        for position, header in free.items():
            feature = normalise(header)
            if feature in features:
                raise _same_name([features[feature], position], free, source)
            if feature and feature not in schema.columns:
                features[feature] = position
    for header in listed(getattr(options.features, "stays" if name == "moves" else name, None)):
        feature = normalise(header)
        if feature in schema.columns and feature not in KNOWN_AT_THE_START:
            raise InputError(
                f"data.features.{name} names {quote(header)}, which identifies the row or can "
                "give its outcome away.\nRemove it from the list."
            )
        at = found.get(feature, _find([header], free, source))
        if at is None and isinstance(header, Remembered):
            continue
        if at is None:
            raise InputError(
                f"data.features.{name} names {quote(header)}, which is not among the extra "
                f"columns of {source.name}.\nThose are: {quote_all(free.values()) or 'none'}."
            )
        features[feature] = at
    return features


def _filled(column: pd.Series) -> np.ndarray:
    filled = column.notna()
    if column.dtype.kind == "O":
        filled &= column.astype("str").str.strip() != ""
    return filled.to_numpy()


def _empty_rows(cells: pd.DataFrame) -> np.ndarray:
    empty = np.ones(len(cells), dtype=bool)
    for position in range(cells.shape[1]):
        column = cells.iloc[:, position]
        empty[empty] = ~_filled(column if position == 0 else column[empty])
    return empty
