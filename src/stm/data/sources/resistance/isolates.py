"""The isolates of a cohort: each organism of a positive swab, joined to its antibiotic results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.names import Growth, Names
from stm.data.names.organisms import growth_of
from stm.data.names.taxa import ANYTHING, MIXED

from .antibiograms import Antibiogram, read_antibiograms

_KEY = ["specimen_id", "organism", "isolate"]
_T = TypeVar("_T")
UNNAMED = growth_of(ANYTHING)


@dataclass(frozen=True)
class Isolates:
    """Attributes:
    table: `swab` (a row of the swabs, or -1), `specimen_id`, `organism`, `isolate` and `kind`.
    kinds: The distinct organisms with their results, which are few however long the table.
    """

    table: pd.DataFrame
    kinds: list[tuple[Growth, Antibiogram]]

    def each(self, judge: Callable[[Growth, Antibiogram], _T]) -> list[_T]:
        """`judge` of every row, worked out once for each kind."""
        found = [judge(*kind) for kind in self.kinds]
        return [found[kind] for kind in self.table["kind"].tolist()]


def find_isolates(cohort: Cohort, names: Names) -> Isolates:
    """A swab that names no organism or isolate stands for all those of its specimen."""
    tests = cohort.susceptibilities
    numbers = tests.groupby(_KEY, dropna=False, sort=False).ngroup().to_numpy()
    places, antibiograms = read_antibiograms(tests, numbers, names)
    growths: dict[Growth, int] = {UNNAMED: 0}

    positives = cohort.swabs.loc[cohort.swabs["result"] == 1, _KEY].rename_axis("swab")
    swabs = _by_growth(positives.reset_index(), names, growths).rename_axis("row").reset_index()
    tested = tests[_KEY].assign(number=numbers).drop_duplicates("number")
    # Results under a name that holds two organisms cannot be given to either.
    tested = _by_growth(tested, names, growths)
    tested["results"] = places[tested["number"].mask(tested.duplicated("number", keep=False), -1)]
    tested["number"] = np.arange(len(tested))

    listed = list(growths)
    pairs = _pairs(swabs, tested, listed)
    others = tested[~tested["number"].isin(pairs["number"])]
    table = pd.concat(
        [
            pairs.assign(organism=pairs["organism"].fillna(pairs["organism_"])),
            swabs[~swabs["row"].isin(pairs["row"])].assign(results=places[-1], growth_=0),
            _with_their_swabs(others, cohort.swabs).assign(growth_=0),
        ],
        ignore_index=True,
    )
    kind, distinct = pd.factorize(pd.MultiIndex.from_frame(table[["growth", "growth_", "results"]]))
    together = cache(lambda one, other: _together(listed[one], listed[other]))
    return Isolates(
        table[["swab", *_KEY]].assign(kind=kind),
        [(together(one, other), antibiograms[results]) for one, other, results in distinct],
    )


def _by_growth(rows: pd.DataFrame, names: Names, growths: dict[Growth, int]) -> pd.DataFrame:
    """A row for each organism in each row's name, with its number in `growths` as `growth`."""
    codes, distinct = pd.factorize(rows["organism"])
    found = [
        (code, growths.setdefault(growth, len(growths)))
        for code, name in enumerate(distinct)
        for growth in names.organism(name)
    ]
    numbers = pd.DataFrame([(-1, 0), *found], columns=["code", "growth"])
    return rows.assign(code=codes).merge(numbers, on="code").drop(columns="code")


def _pairs(swabs: pd.DataFrame, tested: pd.DataFrame, growths: list[Growth]) -> pd.DataFrame:
    """Each swab's organism beside the tested isolates of its specimen that are most like it."""
    pairs = swabs.dropna(subset="specimen_id").merge(tested, on="specimen_id", suffixes=("_", ""))
    unnumbered = pairs["isolate_"].isna() | pairs["isolate"].isna()
    pairs = pairs[(pairs["isolate_"] == pairs["isolate"]) | unnumbered]
    codes, distinct = pd.factorize(pairs["growth_"] * len(growths) + pairs["growth"])
    found = [_likeness(*(growths[one] for one in divmod(both, len(growths)))) for both in distinct]
    likeness = pd.Series(np.array(found, int)[codes], index=pairs.index)
    best = likeness > 0
    for side in ("row", "number"):
        best &= likeness == likeness.groupby(pairs[side]).transform("max")
    return pairs[best | (pairs["growth_"] == 0)]


def _likeness(on_swab: Growth, on_test: Growth) -> int:
    """The two tables may name one isolate differently: `eco` and `E. coli`, or `coliform`."""
    if on_swab == UNNAMED:
        return 0
    if on_swab == on_test:
        return 3
    if not (on_swab.understood and on_test.understood) or on_swab.name == MIXED:
        return int(on_test == UNNAMED and on_swab.name != MIXED)
    if on_swab.taxa == on_test.taxa:
        return 2
    return int(on_swab.taxa < on_test.possible or on_test.taxa < on_swab.possible)


def _together(one: Growth, other: Growth) -> Growth:
    """The more precise of two names for an isolate, with the marks of both."""
    if other in (UNNAMED, one) or one == UNNAMED:
        return other if one == UNNAMED else one
    return replace(
        min(one, other, key=lambda growth: (not growth.certain, len(growth.taxa))),
        said=one.said | other.said,
        denied=one.denied | other.denied,
        words=f"{one.words} {other.words}",
    )


def _with_their_swabs(tested: pd.DataFrame, swabs: pd.DataFrame) -> pd.DataFrame:
    """An isolate that no swab names still grew from its specimen, if that id is one patient's."""
    swabs = swabs.loc[swabs["specimen_id"].isin(tested["specimen_id"].unique())]
    shared = swabs.groupby("specimen_id")["patient_id"].transform("nunique") > 1
    owners = swabs.loc[(swabs["result"] == 1) & ~shared, ["specimen_id"]].rename_axis("swab")
    found = tested.merge(owners.reset_index(), how="left", on="specimen_id")
    return found.assign(swab=found["swab"].fillna(-1).astype(int))
