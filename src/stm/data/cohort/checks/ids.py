"""Checks that ids join up across tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows, count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.schema import PLACE, SCHEMAS
from stm.data.cohort.table import quote

_IDS = ("patient_id", *PLACE, "specimen_id")
_SUSPECTS = (
    (
        r"(?i)unknown|unk|none|null|nan|#?n/a|missing|-+|\?+",
        "placeholder_id",
        "A {} that looks like a word for a gap",
        "All such rows share one id. If it means a gap, list it in data.missing.",
    ),
    (
        r"\d[.,]\d+[Ee]\+\d+",
        "rounded_id",
        "A {} that a spreadsheet has rounded, so that several may have become one",
        "Export the ids again, as text.",
    ),
)
# (table, column, the table in which each of its ids should appear)
_JOINS = (
    ("swabs", "patient_id", "patients"),
    ("swabs", "room_id", "rooms"),
    ("susceptibilities", "specimen_id", "swabs"),
)


def near_matches(cohort: Cohort) -> Iterator[Finding]:
    """Ids that one table lacks, but holds in another spelling, as a spreadsheet leaves them."""
    for column in _IDS:
        held = _distinct_ids(cohort, column)
        if len(held) < 2:
            continue
        ids = pd.concat([pd.DataFrame({"id": held[name], "table": name}) for name in held])
        codes, spelt = pd.factorize(ids["id"])
        trimmed = spelt.str.replace(r"^0+(.)|(\d)\.0+$", r"\1\2", regex=True)
        keys = pd.factorize(trimmed.str.lower().str.replace("\u00a0", " "))[0]
        shared = np.bincount(keys)[keys] > 1
        ids = ids.assign(key=keys[codes])[shared[codes]].reset_index(drop=True)
        # Two spellings within one table are two ids on purpose.
        spellings = ids.groupby("key")["id"].transform("nunique")
        most = ids.groupby(["key", "table"])["id"].transform("size").groupby(ids["key"])
        split = ids[spellings > most.transform("max")]
        if len(split):
            pair = split[split["key"] == split["key"].iloc[0]].drop_duplicates("id").head(2)
            shown = [
                f"{quote(value)} in {cohort.sources[table].name}"
                for value, table in zip(pair["id"], pair["table"], strict=True)
            ]
            yield Finding(
                "near_matching_ids",
                "Ids that match across tables only after trimming zeros or ignoring case: "
                f"{count(split['key'].nunique(), 'value')} of {column}.",
                f"See {' and '.join(shown)}. They are treated as different. "
                "Export the ids as text, so that a spreadsheet keeps their zeros.",
            )


def suspect_ids(cohort: Cohort) -> Iterator[Finding]:
    for column in ("patient_id", *PLACE, "staff_id"):
        for name, ids in _distinct_ids(cohort, column).items():
            for pattern, kind, problem, fix in _SUSPECTS:
                if len(suspects := ids[ids.str.fullmatch(pattern)]):
                    marked = getattr(cohort, name)[column].isin(suspects)
                    problem = problem.format(column)
                    yield from about_rows(cohort, name, marked, column, kind, problem, fix)


def unmatched(cohort: Cohort) -> Iterator[Finding]:
    for name, column, other in _JOINS:
        ids, known = getattr(cohort, name)[column], getattr(cohort, other)[column]
        if len(known):
            yield from about_rows(
                cohort,
                name,
                ids.notna() & (pd.Index(known.unique()).get_indexer(ids) < 0),
                column,
                "unmatched_id",
                f"A {column} that is not in {other}",
                f"They are kept, without what {other} would add.",
            )


def incomplete_places(cohort: Cohort) -> Iterator[Finding]:
    """Places that only later rows complete, and so have two names."""
    tables = {name: getattr(cohort, name) for name in ("stays", "swabs", "observations")}
    for part, whole in (("room_id", "ward_id"), ("bed_id", "room_id")):
        lacking = {name: t[part].notna() & t[whole].isna() for name, t in tables.items()}
        if not any(rows.any() for rows in lacking.values()):
            continue
        placed = pd.concat([t[part][t[whole].notna()] for t in tables.values()]).unique()
        for name, table in tables.items():
            yield from about_rows(
                cohort,
                name,
                lacking[name] & table[part].isin(placed),
                part,
                "incomplete_place",
                f"A {part} whose {whole} no earlier row gives",
                "It counts as a place of its own. If places kept their names throughout, set "
                "data.fixed_layout=true to fill it in from later rows.",
            )


def _distinct_ids(cohort: Cohort, column: str) -> dict[str, pd.Series]:
    found = {
        name: pd.Series(table[column].unique()).dropna()
        for name, table in cohort.tables().items()
        if column in SCHEMAS[name].columns
    }
    return {name: ids for name, ids in found.items() if len(ids)}
