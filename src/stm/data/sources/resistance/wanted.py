"""An organism as a target or a rule names it, and whether an isolate is one."""

from dataclasses import dataclass, replace

from stm.data.names import Growth, Names
from stm.data.names.taxa import Taxa, species, taxa
from stm.data.names.terms import terms
from stm.data.names.text import holds, plain, vocabulary

from .answers import NO, YES, Answer, Why, all_of
from .antibiograms import Antibiogram
from .isolates import UNNAMED
from .phenotypes import phenotype_named, phenotypes


@dataclass(frozen=True)
class Wanted:
    """Attributes:
    text: As the user wrote it.
    growth: What that says, read as a laboratory's name would be.
    taxa: The species that count.
    words: What it says beside organisms and marks, as "O157" does. A name must hold these too.
    """

    text: str
    growth: Growth
    taxa: Taxa
    words: tuple[str, ...]

    @property
    def marks(self) -> frozenset[str]:
        return self.growth.said | self.growth.denied

    def organism(self, growth: Growth) -> Answer:
        """Leaves resistance aside."""
        within = growth.is_within(self.taxa)
        if self.words and within is not False:
            written = all(holds(growth.words, word) for word in self.words)
            if written and (within or not self.growth.understood):
                return YES
            another_species = self.growth.epithet and growth.taxa <= species()
            # A word that is no organism at all can only be the laboratory's own code.
            another_name = not self.growth.understood and growth.understood and growth != UNNAMED
            within = False if another_species or another_name else None
        if within is not None:
            return Answer(within)
        if growth == UNNAMED:
            return Answer(None, Why.UNNAMED)
        return Answer(None, Why.ORGANISM if growth.epithet or not growth.understood else Why.VAGUE)

    def isolate(self, growth: Growth, results: Antibiogram) -> Answer:
        organism = self.organism(growth)
        if organism.value is False or not self.marks:
            return organism
        said = [_has(mark, growth, results) for mark in sorted(self.growth.said)]
        denied = [_opposite(_has(mark, growth, results)) for mark in sorted(self.growth.denied)]
        return all_of([organism, *said, *denied])


def read_wanted(text: str, names: Names) -> list[Wanted]:
    """One for each organism in the text."""
    growths = names.organism(text)
    if any(growth.taxa == UNNAMED.taxa for growth in growths):
        return [Wanted(text, replace(UNNAMED, understood=False), UNNAMED.taxa, (plain(text),))]
    return [Wanted(text, growth, _meant(growth), _other_words(growth)) for growth in growths]


def _meant(growth: Growth) -> Taxa:
    """A complex means all its members, but the family has only its present ones."""
    wider = growth.name in vocabulary("organisms")["wider_senses"]
    found = growth.taxa if wider else growth.possible
    if growth.words and all(term.kind != "organism" for term in terms(growth.words)):
        # "Carbapenemase" alone asks for CPE, as "methicillin resistant" does for MRSA.
        for phenotype in filter(None, map(phenotype_named, growth.said)):
            found &= taxa(phenotype.organism)
    return found


def _other_words(growth: Growth) -> tuple[str, ...]:
    found = terms(growth.words)
    # With no organism among the terms, the unknown one was its code.
    coded = all(term.kind != "organism" for term in found)
    kinds = ["remarks", "properties", "number", *([] if coded else ["unknown"])]
    words = [term.text for term in found if term.kind in kinds]
    return (growth.epithet, *words) if growth.epithet else tuple(words)


def _has(mark: str, growth: Growth, results: Antibiogram) -> Answer:
    if phenotype := phenotype_named(mark):
        return phenotype.resistance(growth, results)
    # A gene, such as KPC: only the laboratory can say which one a resistant isolate has.
    said = growth.said | results.resistant
    if mark in said:
        return YES
    phenotype = next(one for one in phenotypes().values() if mark in one.implied_by)
    if mark in growth.denied | results.susceptible or said & phenotype.implied_by:
        return NO
    found = phenotype.resistance(growth, results)
    return Answer(None, Why.INCONCLUSIVE) if found.value else found


def _opposite(answer: Answer) -> Answer:
    return answer if answer.value is None else Answer(not answer.value)
