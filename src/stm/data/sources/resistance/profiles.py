"""The resistance profile of each isolate.

What is not understood makes a profile a range: from the one it has if none of that counts, to the
one it has if all does. A question is answered only if the whole range gives the same answer.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.names import Growth, Names
from stm.data.names.text import holds

from .answers import Answer, Why
from .antibiograms import Antibiogram
from .isolates import find_isolates
from .phenotypes import phenotype_named
from .rule import AlignedPredictions, Categories, Rule, read_rule

PROFILES = ("AMS", "AMR", "MDR", "XDR", "PDR")
AMS, AMR, MDR, XDR, PDR = range(len(PROFILES))
_NO_LEVEL = -1


class _Range(NamedTuple):
    low: int
    high: int
    why: Why | None = None

    def reaches(self, level: int) -> bool | None:
        """AMS asks for susceptible isolates alone; any other level, for that one or above."""
        first, last = (found >= level if level else found == AMS for found in (self.low, self.high))
        return first if first == last else None


@dataclass(frozen=True)
class Verdict:
    """Attributes:
    ranges: One for each way in which an I may be read.
    categories: Those that surely count.
    """

    ranges: tuple[_Range, ...]
    categories: tuple[str, ...] = ()

    @property
    def why(self) -> Why | None:
        """Why there is no profile."""
        return Why.INTERMEDIATE if self.ranges[0][:2] != self.ranges[-1][:2] else self.ranges[0].why

    @property
    def profile(self) -> str | None:
        return None if self.why else PROFILES[self.ranges[0].low]

    def reaches(self, level: int) -> Answer:
        first, last = self.ranges[0].reaches(level), self.ranges[-1].reaches(level)
        if first != last:
            return Answer(None, Why.INTERMEDIATE)
        return Answer(first, self.ranges[0].why if first is None else None)


class Profiler:
    """Gives verdicts by one rule, reading an I as the user or else the cohort's source says."""

    def __init__(self, cohort: Cohort, rule: str | Path, count_intermediate: bool | None) -> None:
        self.rule = read_rule(rule)
        self.names = Names(cohort.options.names, self.rule.agents)
        self.panel = cache(self.rule.panel)
        if count_intermediate is None:
            count_intermediate = cohort.origin.count_intermediate
        if not self.rule.intermediate_counts:
            count_intermediate = False
        self.readings = (False, True) if count_intermediate is None else (count_intermediate,)

    def verdict(self, growth: Growth, results: Antibiogram) -> Verdict:
        panel = self.panel(growth)
        if panel is None:
            return Verdict((_Range(AMS, PDR, self._why_uncovered(growth)),))
        named = any(_is_named(word, growth, results) for word in panel.group.mdr_if_named)
        results = results.in_terms_of(panel.group.agents)
        readings = self.readings if results.intermediate or results.strange[1] else (False,)
        ranges = tuple(_range(self.rule, panel, results, named, reading) for reading in readings)
        failed = results.resistant | results.intermediate if readings[0] else results.resistant
        counted = [name for name, agents in panel.fewest.items() if not agents.isdisjoint(failed)]
        explained = results.resistant & panel.group.mdr_if_resistant_to
        if named and not explained and len(counted) < self.rule.mdr_categories:
            counted.append("by its name")
        return Verdict(ranges, tuple(counted))

    def _why_uncovered(self, growth: Growth) -> Why:
        answers = [one.organism(growth) for group in self.rule.groups for one in group.organisms]
        return next((one.why for one in answers if one.why), Why.UNCOVERED)


def profile_isolates(
    cohort: Cohort, rule: str | Path = "magiorakos", count_intermediate: bool | None = None
) -> pd.DataFrame:
    """A row per isolate, with its profile and the categories that counted towards it.

    Where there is no profile, `reason` says why. Patient and time are blank for a tested isolate
    whose specimen is not among the positive swabs.
    """
    profiler = Profiler(cohort, rule, count_intermediate)
    isolates = find_isolates(cohort, profiler.names)

    def describe(growth: Growth, results: Antibiogram) -> tuple[str | None, ...]:
        found = profiler.verdict(growth, results)
        return found.profile, "; ".join(found.categories) or None, found.why and found.why.value

    table = isolates.table.join(
        pd.DataFrame(
            isolates.each(describe), columns=["profile", "categories", "reason"], dtype="str"
        )
    )
    for name in ("patient_id", "sampled_at"):
        table[name] = cohort.swabs[name].reindex(table["swab"]).array
    columns = ["patient_id", "sampled_at", "organism", "profile", "categories"]
    named = table.loc[table["organism"].notna(), [*columns, "specimen_id", "isolate", "reason"]]
    return named.drop_duplicates().sort_values([*columns[:3], "isolate"], ignore_index=True)


def _is_named(word: str, growth: Growth, results: Antibiogram) -> bool:
    phenotype = phenotype_named(word)
    return phenotype.is_stated(growth, results) if phenotype else holds(growth.words, word)


def _range(
    rule: Rule,
    panel: AlignedPredictions,
    results: Antibiogram,
    named: bool,
    count_intermediate: bool,
) -> _Range:
    tested, decisive = results.tested, panel.group.mdr_if_resistant_to
    failed = results.resistant | results.intermediate if count_intermediate else results.resistant
    mdr = named or not decisive.isdisjoint(results.resistant)
    sure = _level(rule, panel.categories, failed, tested, mdr)
    low = sure
    if panel.fewest is not panel.categories:
        low = min(sure, _level(rule, panel.fewest, failed, tested, mdr))
    high = sure
    if results.unclear:
        failed, tested = failed | results.unclear, tested | results.unclear
        mdr = mdr or not decisive.isdisjoint(results.unclear)
        high = _level(rule, panel.categories, failed, tested, mdr)
    why = Why.INTERPRETATION if high > sure else Why.VAGUE
    if any(results.strange):
        # Each agent that is not understood may be any of those that have no result.
        failing = results.strange[2] + results.strange[1] * count_intermediate
        mdr = mdr or bool(results.strange[2] and decisive - tested)
        most = _level(rule, panel.categories, failed, tested, mdr, failing, sum(results.strange))
        high, why = most, Why.ANTIBIOTIC if most > high else why
    if low == _NO_LEVEL:
        return _Range(AMS, PDR, Why.UNTESTED if high == _NO_LEVEL else why)
    return _Range(low, high, why if low < high else None)


def _level(
    rule: Rule,
    categories: Categories,
    failed: frozenset[str],
    tested: frozenset[str],
    mdr: bool,
    more_failed: int = 0,
    more_tested: int = 0,
) -> int:
    """The highest profile that these results give, with so many more of any untested agents."""
    spared = [agents for agents in categories.values() if agents.isdisjoint(failed)]
    counted = len(categories) - len(spared)
    untested = sum(agents.isdisjoint(tested) for agents in spared)
    if more_failed:
        counted += min(more_failed, sum(not agents <= tested for agents in spared))
    if counted >= rule.mdr_categories:
        limit = rule.xdr_spared_categories
        if limit is None or untested > more_tested or len(categories) - counted > limit:
            return MDR
        left = frozenset().union(*categories.values()) - failed
        return PDR if len(left) <= more_failed and left.isdisjoint(tested) else XDR
    if mdr:
        return MDR
    if untested == len(categories) and not more_tested:
        return _NO_LEVEL
    return AMR if counted else AMS
