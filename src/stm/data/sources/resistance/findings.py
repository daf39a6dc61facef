"""Telling the user what became of the names in a cohort, and of the swabs behind a target."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from stm.data.cohort.checks.finding import Finding, count
from stm.data.cohort.cohort import Cohort
from stm.data.names import Names
from stm.data.names.antibiotics import stands_in_for
from stm.data.names.text import vocabulary
from stm.data.parsing.table import quote_all
from stm.settings import Target

from .answers import Why
from .antibiograms import read_results
from .narrowing import Narrowing
from .profiles import Profiler
from .remedies import SAY_INTERMEDIATE, names_not_understood, remedy
from .sites import TARGET_SCREEN

_NOUNS = {
    Why.ORGANISM: "organism",
    Why.ANTIBIOTIC: "antibiotic",
    Why.INTERPRETATION: "interpretation",
}
_MOST_NAMES = 12


def name_findings(cohort: Cohort, target: Target) -> list[Finding]:
    """What was not understood, left out or left undecided in putting a target to a cohort.

    Summaries hold only counts, so a report can show them. A target that `narrow` would refuse for
    what the cohort holds is described here all the same.
    """
    tested = len(cohort.susceptibilities) > 0
    if not (target.organisms or target.sites or target.profile or tested):
        return []
    narrowing = Narrowing(
        cohort,
        target.organisms,
        target.sites,
        target.profile,
        target.rule,
        target.count_intermediate,
    )
    findings: list[Finding] = []
    if narrowing.asks_of_isolates:
        findings += _of_positives(narrowing)
    if narrowing.asks_of_isolates or tested:
        findings += _of_names(cohort, narrowing.profiler.names)
    if tested:
        findings += _of_intermediates(narrowing)
    if tested and target.profile:
        findings += _of_uncounted(cohort, narrowing.profiler)
    return [*findings, *_of_sites(narrowing)]


def unknown_names(cohort: Cohort, rule: str | Path = "magiorakos") -> list[str]:
    """Sentences on the names that the rule could not use. They quote cells, so are not to share."""
    profiler = Profiler(cohort, rule, None)
    name, strange = profiler.rule.name, _not_understood(cohort, profiler.names)
    uncovered = [
        organism
        for organism in cohort.susceptibilities["organism"].dropna().unique()
        if organism not in strange[Why.ORGANISM]
        and not any(map(profiler.panel, profiler.names.organism(organism)))
    ]
    sentences = {
        **{
            f"These {_NOUNS[why]}s are not understood (see data.names.{_NOUNS[why]}s)": rows.index
            for why, rows in strange.items()
        },
        f"The {name} rule does not cover these organisms, which get no profile": uncovered,
        **{
            f"For {group}, the {name} rule has no category for, and does not count": names
            for group, names in sorted(_uncounted(cohort, profiler).items())
        },
    }
    return [
        f"{text}: {'; '.join(sorted(names))}." for text, names in sentences.items() if len(names)
    ]


def _not_understood(cohort: Cohort, names: Names) -> dict[Why, pd.Series]:
    tests, swabs = cohort.susceptibilities, cohort.swabs
    rows = pd.concat([swabs["organism"][swabs["result"] == 1], tests["organism"]]).value_counts()
    strange = [not all(one.understood for one in names.organism(name)) for name in rows.index]
    return {Why.ORGANISM: rows.loc[strange], **names_not_understood(tests, names)}


def _uncounted(cohort: Cohort, profiler: Profiler) -> dict[str, set[str]]:
    """For each of the rule's groups, the known antibiotics that were tested and do not count."""
    tests, names = cohort.susceptibilities, profiler.names
    pairs = tests[["organism", "antibiotic"]].dropna().drop_duplicates()
    agents = {name: names.agent(name) for name in pairs["antibiotic"].unique()}
    found: dict[str, set[str]] = {}
    for organism, antibiotic in pairs.itertuples(index=False):
        panel, agent = profiler.panel(names.organism(organism)[0]), agents[antibiotic]
        if not panel or not agent or agent in vocabulary("marks"):
            continue
        if panel.group.agents.isdisjoint([agent, stands_in_for(agent)]):
            found.setdefault(panel.group.name, set()).add(antibiotic)
    return found


def _of_names(cohort: Cohort, names: Names) -> Iterator[Finding]:
    for why, rows in _not_understood(cohort, names).items():
        if len(rows):
            yield Finding(
                f"{_NOUNS[why]}s_not_understood",
                f"{_NOUNS[why].capitalize()}s that are not understood: {count(len(rows), 'name')}, "
                f"in {count(rows.sum(), 'row')}.",
                f"They are {quote_all(rows.index, _MOST_NAMES)}. {remedy(why, rows.index[0])}",
            )


def _of_positives(narrowing: Narrowing) -> Iterator[Finding]:
    positives = narrowing.positives[narrowing.positives["kept"]]
    counts = positives["why"].value_counts()

    def names(why: Why) -> str:
        found = narrowing.names_behind(positives, why)
        text = f"{quote_all(found, _MOST_NAMES)}. {remedy(why, found[0])}" if found else ""
        return text.strip()

    unanswered = positives["why"][positives["target"].isna()]
    if reasons := [why for why in Why if (unanswered == why).any()]:
        yield Finding(
            "positives_without_result",
            f"Positive swabs that may or may not be the target, and so have no result: "
            f"{len(unanswered):,} of {len(positives):,} "
            f"({'; '.join(f'for {counts[why]:,}, {why}' for why in reasons)}).",
            " ".join(f"Where {why}: {text}" for why in reasons if (text := names(why))),
        )
    if Why.INFERRED in counts:
        yield Finding(
            "resistance_inferred",
            "Positive swabs in which the target's mechanism is inferred from resistance to "
            f"antibiotics, with no confirming test: {counts[Why.INFERRED]:,} of "
            f"{int(positives['target'].sum()):,}.",
            f"They grew {names(Why.INFERRED)} A confirming test counts if it is in the organism's "
            "name, or is listed as an antibiotic, such as ESBL or carbapenemase.",
        )
    if Why.UNIDENTIFIED in counts:
        yield Finding(
            "unidentified_growth",
            "Cultures whose growth was not identified, and which are negative as in the ward-stay "
            f"study: {counts[Why.UNIDENTIFIED]:,}, beside {int(positives['target'].sum()):,} that "
            "grew the target.",
            f"They are named {names(Why.UNIDENTIFIED)}",
        )


def _of_intermediates(narrowing: Narrowing) -> Iterator[Finding]:
    profiler = narrowing.profiler
    if len(profiler.readings) == 1:
        return
    _, results = read_results(narrowing.cohort.susceptibilities, profiler.names)
    if not (results["grade"] == "I").any():
        return
    isolates = narrowing.isolates
    undecided = isolates.each(lambda *kind: profiler.verdict(*kind).why == Why.INTERMEDIATE)
    if number := len(isolates.table[undecided].drop(columns="swab").drop_duplicates()):
        yield Finding(
            "undecided_intermediate",
            f"Isolates that have no resistance profile because an I would decide it: {number:,}.",
            SAY_INTERMEDIATE,
        )


def _of_uncounted(cohort: Cohort, profiler: Profiler) -> Iterator[Finding]:
    if found := _uncounted(cohort, profiler):
        yield Finding(
            "antibiotics_not_counted",
            "Antibiotics that were tested on an organism for which the rule does not count them: "
            f"{len(set().union(*found.values())):,}.",
            " ".join(
                f"For {group}: {quote_all(sorted(names), _MOST_NAMES)}."
                for group, names in sorted(found.items())
            ),
        )


def _of_sites(narrowing: Narrowing) -> Iterator[Finding]:
    swabs, out = narrowing.cohort.swabs, ~narrowing.kept
    if not out.any():
        return
    positive = int((swabs["result"][out] == 1).sum())
    if narrowing.asks_of_isolates:
        positive = int(narrowing.positives["target"][~narrowing.positives["kept"]].sum())
    sites = swabs["site"][out].fillna("").value_counts().index
    yield Finding(
        "swabs_left_out_by_site",
        f"Swabs left out for their site: {int(out.sum()):,} of {len(swabs):,}; positive for the "
        f"target among them: {positive:,}.",
        f"Their sites are {quote_all(sites, _MOST_NAMES)}. To count one, name it in target.sites; "
        f"{TARGET_SCREEN} there stands for the screens for the target.",
    )
