"""MRSA, VRE, ESBL, CPE and CRE: whether an isolate has the resistance that each stands for."""

from dataclasses import dataclass
from functools import cache

from stm.data.names import Growth
from stm.data.names.taxa import Taxa, taxa
from stm.data.names.text import vocabulary

from .answers import NO, YES, Answer, Why
from .antibiograms import Antibiogram


@dataclass(frozen=True)
class Phenotype:
    """An entry of names/phenotypes.yaml, which explains the fields."""

    organism: str
    named: frozenset[str]
    implied_by: frozenset[str]
    agents: frozenset[str]
    suggested_by: frozenset[str]
    inferred: bool
    ignored: tuple[tuple[str, Taxa], ...]
    inconclusive: Taxa
    screens: tuple[str, ...]

    def is_stated(self, growth: Growth, results: Antibiogram) -> bool:
        """Whether the laboratory says so, in the organism's name or by a test for the mark."""
        return not (growth.said | results.resistant).isdisjoint(self.named | self.implied_by)

    def resistance(self, growth: Growth, results: Antibiogram) -> Answer:
        """Leaves aside whether the organism is the right one."""
        if self.is_stated(growth, results):
            return YES
        results = results.in_terms_of(self.agents)
        agents = self.agents - {name for name, who in self.ignored if growth.is_within(who)}
        denied = growth.denied | results.susceptible
        suggested = (growth.said | results.resistant) & self.suggested_by
        resistant = suggested or results.resistant & agents
        if denied & self.named:
            return Answer(None, Why.INCONCLUSIVE) if resistant and not self.inferred else NO
        if resistant and growth.is_within(self.inconclusive):
            return Answer(None, Why.INCONCLUSIVE)
        if resistant:
            return Answer(True, Why.INFERRED) if self.inferred else YES
        if results.unclear & (agents | self.named | self.implied_by):
            return Answer(None, Why.INTERPRETATION)
        tested = results.tested & agents or denied & self.suggested_by
        # An agent that is not understood may be one of those that have no result.
        if (results.strange[-1] if tested else any(results.strange)) and agents - results.tested:
            return Answer(None, Why.ANTIBIOTIC)
        return NO if tested else Answer(None, Why.UNTESTED)


@cache
def phenotypes() -> dict[str, Phenotype]:
    def union(names: list[str]) -> Taxa:
        return frozenset().union(*map(taxa, names))

    return {
        name: Phenotype(
            entry["organism"],
            frozenset(entry["named"]),
            frozenset(entry["implied_by"]),
            frozenset(entry["agents"]),
            frozenset(entry.get("suggested_by", [])),
            entry.get("inferred") == "true",
            tuple((agent, union(who)) for agent, who in entry.get("ignored", {}).items()),
            union(entry.get("inconclusive", [])),
            tuple(entry.get("screens", [])),
        )
        for name, entry in vocabulary("phenotypes").items()
    }


def phenotype_named(mark: str) -> Phenotype | None:
    return next((one for one in phenotypes().values() if mark in one.named), None)
