"""Antibiotic results that stand among the swabs, or have a column for each antibiotic."""

from copy import deepcopy

import numpy as np
import pandas as pd

from stm.data.names import Names
from stm.data.names.text import vocabulary
from stm.data.options import ReadOptions
from stm.data.parsing.cells import distinct, expand, read_text
from stm.data.parsing.headers import lacks_columns, override
from stm.data.parsing.order import row_keys
from stm.data.parsing.table import Source, Table, quote_all, stacked
from stm.data.reshaping.growth import growth
from stm.data.schema import PLACE, mapped_headers, squash
from stm.errors import InputError

_ISOLATE, _LONG = ["specimen_id", "organism", "isolate"], ["antibiotic", "interpretation"]
_MEASURED = r"[<>=≤≥ ]*\d[\d.,/ ]*(?:mm|mg/l)?"


def lengthen_antibiograms(tables: dict[str, Table], options: ReadOptions) -> None:
    swabs, given, found = tables["swabs"], tables["susceptibilities"], []
    if given.source.headers:
        none = (growth(given.cells["organism"], options) == "negative").to_numpy()
        given.drop(none, "that say that nothing grew")
        if lacking := [[name] for name in _LONG if name not in given.cells]:
            everything = np.ones(len(given.cells), bool)
            headers = [*given.source.headers.values(), *given.spare]
            if not (columns := _antibiotics(given, everything, options)):
                raise lacks_columns("susceptibilities", lacking, given.spare, headers, given.source)
            given = _melted(given, columns, deepcopy(given.source), options)
        found.append(given)
    if swabs.spare and not swabs.validated:
        found += _among_swabs(swabs, long_too=not found, options=options)
    if found:
        tables["susceptibilities"] = stacked(found)


def _among_swabs(swabs: Table, long_too: bool, options: ReadOptions) -> list[Table]:
    mapped = mapped_headers("susceptibilities", options)
    spare = {squash(header): header for header in swabs.spare}
    long = {
        name: spare[squash(header)]
        for name in _LONG
        for header in (name, *mapped.get(name, ()))
        if squash(header) in spare
    }
    is_long = long_too and len(long) == len(_LONG)
    if not is_long and "organism" not in swabs.cells:
        return []
    if "result" in swabs.derived:
        grew = (swabs.cells["result"] == 1).to_numpy()
    else:
        grew = read_text(swabs.column("organism"), options).notna().to_numpy()
    source = Source(swabs.source.name, swabs.source.rows, parts=swabs.source.parts)
    source.headers = {name: swabs.source.headers.get(name, name) for name in _ISOLATE[:2]}
    if not is_long:
        if not (columns := _antibiotics(swabs, grew, options)):
            return []
        _name_specimens(swabs, grew, options)
        return [_melted(swabs, columns, source, options)]
    results = {name: _spare(swabs, header) for name, header in long.items()}
    tested = read_text(results["antibiotic"], options).notna().to_numpy()
    _name_specimens(swabs, tested, options)
    source.rows, source.headers = source.rows[tested], source.headers | long
    swabs.source.ignored = [each for each in swabs.source.ignored if each not in long.values()]
    cells = swabs.cells.filter(_ISOLATE).assign(**results)[tested]
    return [Table(cells.reset_index(drop=True), source)]


def _spare(table: Table, header: str) -> pd.Series:
    return table.spare[header].loc[table.source.rows].reset_index(drop=True)


def _antibiotics(table: Table, grew: np.ndarray, options: ReadOptions) -> dict[str, pd.Series]:
    """The unread columns that hold interpretations of what `grew`."""
    names, columns, measured, agents = Names(options.names), {}, {}, {}
    for header in table.spare:
        agent, (codes, cells) = names.agent(header), distinct(_spare(table, header), options)
        if agent is None and len(cells) > 10:
            continue
        grades = cells.map(
            lambda cell, of=agent: names.interpretation(cell, of), na_action="ignore"
        )
        graded = grades.isin(["S", "I", "R"]).to_numpy()[codes]
        filled = (grades.notna() & (grades != "untested")).to_numpy()[codes]
        numbers = cells.str.lower().str.fullmatch(_MEASURED).to_numpy(bool)[codes] & grew
        is_mark = agent in vocabulary("marks")
        if agent and not is_mark and numbers.sum() > graded.sum():
            measured[header] = agent
        # A flag such as "MRSA: yes" that is filled in for negatives too is about the patient.
        elif (agent is None or is_mark) and (graded & ~grew).any():
            continue
        elif (graded & grew).any() and (agent or graded.sum() == filled.sum()):
            columns[header], agents[header] = expand(cells, codes).where(grew), agent
    if bare := [header for header, agent in measured.items() if agent not in agents.values()]:
        raise InputError(
            f"{table.source.name}: {quote_all(bare)} hold zone sizes or MICs, and their "
            "breakpoints depend on the guideline and its year.\nExport the interpretations: S, I "
            f"or R. Or leave the columns unread, as in {override('data.ignore', bare[0])}."
        )
    # An unknown name among antibiotics is one too, and its R must not be passed over.
    return columns if any(agents.values()) else {}


def _name_specimens(swabs: Table, wanted: np.ndarray, options: ReadOptions) -> None:
    """With no number, a specimen is known by who, when and where."""
    given = read_text(swabs.column("specimen_id"), options)
    parts = swabs.cells.filter(["patient_id", *PLACE, "sampled_at", "site"])[wanted & given.isna()]
    made = pd.Series("", parts.index, "str")
    for _, column in parts.items():
        made += "|" + read_text(column, options).fillna("").set_axis(parts.index)
    swabs.cells["specimen_id"] = given.fillna(made)


def _melted(
    table: Table, columns: dict[str, pd.Series], source: Source, options: ReadOptions
) -> Table:
    wide = pd.DataFrame(columns)
    tested = wide.notna().any(axis=1)
    isolates = pd.DataFrame({name: read_text(table.column(name), options) for name in _ISOLATE})
    # Two rows of one organism that disagree are two isolates, which together would look worse.
    specimen = row_keys(isolates, _ISOLATE)
    differs = (wide.groupby(specimen).transform("nunique") > 1).any(axis=1)
    kind = pd.Series(row_keys(wide, list(wide))).where(tested & differs).groupby(specimen)
    number = kind.rank("dense").dropna().astype(int).astype("str")
    isolates["isolate"] = isolates["isolate"].fillna(number)
    table.cells["isolate"] = isolates["isolate"]

    long = wide.melt(var_name=_LONG[0], value_name=_LONG[1], ignore_index=False).dropna()
    source.rows = source.rows[long.index]
    source.headers |= {name: name for name in _LONG}
    for each in (source, table.source):
        each.ignored = [header for header in each.ignored if header not in columns]
    melted = Table(
        isolates.loc[long.index].reset_index(drop=True).join(long.reset_index(drop=True)), source
    )
    melted.count(len(long), f"read from a column for each of {len(columns)} antibiotics")
    return melted
