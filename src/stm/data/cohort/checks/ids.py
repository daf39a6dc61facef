"""Checks that ids join up across tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows, count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.spellings import loosely
from stm.data.parsing.table import quote
from stm.data.schema import PLACE, SCHEMAS

_IDS = ("patient_id", *PLACE, "specimen_id", "staff_id")
_PLAINLY_IDS, _PLAINLY_SHARE = 3, 0.05
_SAY_WHICH = (
    "If they are the same, set data.ids=loose, or export the ids as text so that they keep their "
    "zeros. If they are not, set data.ids=exact."
)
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
    """Ids in several spellings, as a spreadsheet or a typist leaves them."""
    for column in _IDS if cohort.options.ids is None else ():
        held = _distinct_ids(cohort, column)
        if not held:
            continue
        ids = pd.concat([pd.DataFrame({"id": held[name], "table": name}) for name in held])
        codes, spelt = pd.factorize(ids["id"])
        keys = pd.factorize(loosely(pd.Series(spelt)))[0]
        shared = np.bincount(keys)[keys] > 1
        ids = ids.assign(key=keys[codes])[shared[codes]].reset_index(drop=True)
        spellings = ids.groupby("key")["id"].transform("nunique")
        most = ids.groupby(["key", "table"])["id"].transform("size").groupby(ids["key"])
        apart = spellings > most.transform("max")
        for split, across in ((ids[apart], True), (ids[~apart], False)):
            if split.empty:
                continue
            number = split["key"].nunique()
            pair = split[split["key"] == split["key"].iloc[0]].drop_duplicates("id").head(2)
            shown = [
                f"{quote(value)} in {cohort.sources[table].name}"
                for value, table in zip(pair["id"], pair["table"], strict=True)
            ]
            what = "match across tables only after" if across else "would be one id after"
            yield Finding(
                "near_matching_ids",
                f"Ids that {what} trimming zeros or ignoring case: "
                f"{count(number, 'value')} of {column}.",
                f"See {' and '.join(shown)}. {_SAY_WHICH}",
                stops=number
                >= (min if across else max)(_PLAINLY_IDS, _PLAINLY_SHARE * (keys.max() + 1)),
            )


def strangers(cohort: Cohort) -> Iterator[Finding]:
    """Tables that name patients by different kinds of id, and so hardly join at all."""
    held = _distinct_ids(cohort, "patient_id")
    if cohort.options.ids == "exact" or "swabs" not in held:
        return
    swabbed = loosely(held.pop("swabs"))
    for name, ids in held.items():
        fewer, shared = (
            min(len(ids), len(swabbed)),
            (pd.Index(swabbed.unique()).get_indexer(loosely(ids)) >= 0).sum(),
        )
        if fewer >= 5 and shared < _PLAINLY_SHARE * fewer:
            yield Finding(
                "disjoint_ids",
                f"Only {shared:,} of the {len(ids):,} patients in {name} are among the "
                f"{len(swabbed):,} in swabs.",
                f"One has ids such as {quote(ids.iloc[0])}, and the other such as "
                f"{quote(cohort.swabs['patient_id'].dropna().iloc[0])}. Name the column that they "
                f"share with data.columns.{name}.patient_id, or leave the table out with "
                f"data.tables.{name}=null. If this is meant, set data.ids=exact.",
                stops=True,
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


def _distinct_ids(cohort: Cohort, column: str) -> dict[str, pd.Series]:
    found = {
        name: pd.Series(table[column].unique()).dropna()
        for name, table in cohort.tables().items()
        if column in SCHEMAS[name].columns
    }
    return {name: ids for name, ids in found.items() if len(ids)}
