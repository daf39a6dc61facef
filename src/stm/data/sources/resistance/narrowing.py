"""Narrowing what counts as positive to some organisms, sites or a resistance profile."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.names import Growth
from stm.data.names.taxa import genera, groups, species
from stm.data.parsing.table import quote_all
from stm.errors import InputError, unknown

from .answers import YES, Answer, Why, all_of, any_of, weight
from .antibiograms import Antibiogram
from .isolates import Isolates, find_isolates
from .phenotypes import phenotypes
from .profiles import PROFILES, Profiler
from .remedies import SAY_INTERMEDIATE, names_not_understood, remedy
from .sites import from_sites, refuse_unknown_sites
from .wanted import read_wanted

_NOT_UNDERSTOOD = (Why.ORGANISM, Why.ANTIBIOTIC, Why.INTERPRETATION)
# Leaving out more positives than this share would bias every score, unless they are a handful.
_MOST_NOT_UNDERSTOOD, _HANDFUL = 0.2, 4


def narrow(
    cohort: Cohort,
    organisms: Sequence[str] = (),
    sites: Sequence[str] = (),
    profile: str | None = None,
    rule: str | Path = "magiorakos",
    count_intermediate: bool | None = None,
) -> pd.DataFrame:
    """The swabs from `sites`, positive only for `organisms` that are at least as resistant as
    `profile` (AMS asks for susceptible isolates alone). Rows keep their index in `cohort.swabs`.

    A positive that may or may not be the target has no result, rather than a negative one.
    """
    if not (organisms or sites or profile):
        return cohort.swabs
    narrowing = Narrowing(cohort, organisms, sites, profile, rule, count_intermediate)
    narrowing.refuse_unanswerable()
    return narrowing.swabs()


class Narrowing:
    """A target's question, put to each positive swab of a cohort. It takes what `narrow` does.

    Attributes:
        kept: Whether each swab is from a site that counts.
    """

    def __init__(
        self,
        cohort: Cohort,
        organisms: Sequence[str],
        sites: Sequence[str],
        profile: str | None,
        rule: str | Path,
        count_intermediate: bool | None,
    ) -> None:
        if profile and profile.upper() not in PROFILES:
            raise unknown("resistance profile", profile, PROFILES)
        self.cohort, self.sites = cohort, sites
        self.level = PROFILES.index(profile.upper()) if profile else None
        self.profiler = Profiler(cohort, rule, count_intermediate)
        self.wanted = [one for name in organisms for one in read_wanted(name, self.profiler.names)]
        self.kept = from_sites(cohort.swabs["site"], sites, self.wanted)
        self._only_if_identified = bool(self.wanted) and all(
            one.growth.name in cohort.origin.only_if_identified and not one.marks
            for one in self.wanted
        )

    @property
    def asks_of_isolates(self) -> bool:
        return bool(self.wanted) or self.level is not None

    @cached_property
    def isolates(self) -> Isolates:
        return find_isolates(self.cohort, self.profiler.names)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The rows of `isolates.table` that have a swab, with `target` (1, 0 or NaN) and `why`.

        Each swab's weightiest answer comes first.
        """
        found = [self._answer(*kind) for kind in self.isolates.kinds]
        order = sorted(set(found), key=weight, reverse=True)
        answers = pd.DataFrame(
            {
                "target": np.array([answer.value for answer in found], float),
                "why": pd.array([answer.why and answer.why.value for answer in found], "str"),
                "place": np.array([order.index(answer) for answer in found], int),
            }
        )
        table = self.isolates.table[self.isolates.table["swab"] >= 0].join(answers, on="kind")
        return table.sort_values("place", kind="stable").drop(columns="place")

    @cached_property
    def positives(self) -> pd.DataFrame:
        """The answer for each positive swab, indexed as in the cohort, and whether it is `kept`."""
        found = self.answers.drop_duplicates("swab").set_index("swab")
        return found.assign(kept=self.kept[found.index])

    def swabs(self) -> pd.DataFrame:
        swabs = self.cohort.swabs
        if self.asks_of_isolates:
            result = swabs["result"].copy()
            result.loc[self.positives.index] = self.positives["target"].to_numpy()
            swabs = swabs.assign(result=result)
        return swabs if self.kept.all() else swabs[self.kept]

    def targets(self) -> pd.DataFrame:
        """Each isolate that is a target: its `swab`, and its `species` and `profile` if known."""

        def describe(growth: Growth, results: Antibiogram) -> tuple[str | None, str | None]:
            name = growth.name.removesuffix(" complex").capitalize()
            named = growth.understood and growth.name != "organisms"
            return name if named else None, self.profiler.verdict(growth, results).profile

        found = self.answers[self.answers["target"] == 1]
        kinds = found["kind"].unique()
        described = [describe(*self.isolates.kinds[kind]) for kind in kinds]
        table = pd.DataFrame(described, index=kinds, columns=["species", "profile"], dtype="str")
        return found[["swab", "kind"]].join(table, on="kind").drop(columns="kind")

    def refuse_unanswerable(self) -> None:
        refuse_unknown_sites(self.cohort.swabs["site"], self.sites)
        if not self.asks_of_isolates:
            return
        self._refuse_unknown_organisms()
        positives = self.positives[self.positives["kept"]]
        if undecided := (positives["why"] == Why.INTERMEDIATE).sum():
            raise InputError(
                f"target.profile depends on what an I means for {undecided:,} of "
                f"{len(positives):,} positive swabs.\n{SAY_INTERMEDIATE}"
            )
        strange = positives[positives["why"].isin(_NOT_UNDERSTOOD)]
        if len(strange) > max(_MOST_NOT_UNDERSTOOD * len(positives), _HANDFUL):
            lines = [
                f"{quote_all(names, most=12)}. {remedy(why, names[0])}"
                for why in _NOT_UNDERSTOOD
                if (names := self.names_behind(strange, why))
            ]
            raise InputError(
                f"{len(strange):,} of {len(positives):,} positive swabs would have no result, "
                "which would bias every score, because these names are not understood:\n"
                + "\n".join(lines)
            )
        self._refuse_lack_of_results()

    def names_behind(self, positives: pd.DataFrame, why: Why) -> list[str]:
        """The names to blame for those of `positives` that have this reason, commonest first."""
        found = positives[positives["why"] == why]
        if why not in (Why.ANTIBIOTIC, Why.INTERPRETATION):
            return found["organism"].value_counts().index.tolist()
        tests = self.cohort.susceptibilities
        tests = tests[tests["specimen_id"].isin(found["specimen_id"].unique())]
        return names_not_understood(tests, self.profiler.names)[why].index.tolist()

    def _answer(self, growth: Growth, results: Antibiogram) -> Answer:
        found = any_of(one.isolate(growth, results) for one in self.wanted) if self.wanted else YES
        if self._only_if_identified and found.why == Why.VAGUE:
            return Answer(False, Why.UNIDENTIFIED)
        if self.level is None or found.value is False:
            return found
        return all_of([found, self.profiler.verdict(growth, results).reaches(self.level)])

    def _refuse_unknown_organisms(self) -> None:
        table = self.isolates.table
        if self.wanted and len(table) and table["organism"].isna().all():
            raise InputError(
                "target.organisms needs the organism of each positive, and this cohort names "
                "none.\nAdd an 'organism' column to the swabs, or leave target.organisms out."
            )
        # A known name may be absent from a cohort, as it is from an early cut of one.
        growths = {growth for growth, _ in self.isolates.kinds}
        for one in self.wanted:
            if one.words and not any(one.organism(growth).value for growth in growths):
                known = {*genera(), *species(), *groups(), *phenotypes()}
                raise unknown("organism", one.text, {*table["organism"].dropna(), *known})

    def _refuse_lack_of_results(self) -> None:
        if self.level is None or self.answers.empty:
            return
        kinds = (self.isolates.kinds[kind] for kind in self.answers["kind"].unique())
        lacking = (Why.UNTESTED, Why.UNCOVERED, Why.UNNAMED)
        if all(self.profiler.verdict(*kind).why in lacking for kind in kinds):
            raise InputError(
                "target.profile needs antibiotic results, and no positive swab has any that the "
                "rule counts.\nAdd a 'susceptibilities' table that shares 'specimen_id' with the "
                "swabs, or leave target.profile out."
            )
