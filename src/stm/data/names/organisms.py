"""What an organism's name says: which organisms grew, and with which marks of resistance."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

from .negation import AFFIRMED, BETWEEN_PARTS, DENIED, DOUBTED, MARKS, stances
from .taxa import ANYTHING, MIXED, Taxa, could_be, counted_as, species, taxa
from .terms import Term, terms
from .text import code, vocabulary

_Part = list[tuple[Term, str]]


@dataclass(frozen=True)
class Growth:
    """One organism, as far as its name tells.

    Attributes:
        name: As the vocabulary spells it.
        taxa: The species that it counts as.
        possible: The species that it does not rule out.
        understood: False for a misspelling or a local code, which may be anything.
        certain: False for growth that was only suspected, or may fall under a denial.
        epithet: The word after its genus, if that is no listed species.
        said, denied: Marks of resistance.
        words: The name in plain form, without what it denies.
    """

    name: str
    taxa: Taxa
    possible: Taxa
    understood: bool = True
    certain: bool = True
    epithet: str = ""
    said: frozenset[str] = frozenset()
    denied: frozenset[str] = frozenset()
    words: str = ""

    def is_within(self, wanted: Taxa) -> bool | None:
        """None if the name cannot tell."""
        if self.certain and self.understood and self.taxa <= wanted:
            return True
        return False if self.possible.isdisjoint(wanted) else None


def growth_of(name: str) -> Growth:
    return Growth(name, counted_as(name), could_be(name))


@lru_cache(maxsize=2**14)
def read_organism(name: str) -> tuple[Growth, ...]:
    """Each organism that a name holds; there is always one."""
    found = terms(_codes().get(code(name), name))
    parts = [_decoded(part) for part in _parts(list(zip(found, stances(found), strict=True)))]
    named = [_organisms(part) for part in parts]
    unmarked = [list(part) for part in named]
    for at in range(len(parts)):
        _add_marks(parts[at], named, at, any(unmarked))
    growths = [growth for part in named for growth in part]
    if not growths:
        understood = any(term.kind not in ("number", "unknown") and term.text for term in found)
        growths = [replace(growth_of(ANYTHING), understood=understood or not name)]
    pairs = [pair for part in parts for pair in part]
    if len(growths) == 1:
        denied = {term.name for term, stance in pairs if (term.kind, stance) == ("mark", DENIED)}
        growths = [replace(growths[0], denied=growths[0].denied | denied)]
    excluded = frozenset().union(
        *(
            taxa(term.name)
            for term, stance in pairs
            if term.kind == "organism" and stance == DENIED and not term.epithet
        )
    )
    words = " ".join(term.text for term, stance in pairs if stance == AFFIRMED and term.text)
    return tuple(replace(_without(growth, excluded), words=words) for growth in growths)


@cache
def _codes() -> dict[str, str]:
    listed = vocabulary("organism_codes")
    return {code(one): name for name, codes in listed.items() for one in codes}


def _parts(pairs: _Part) -> list[_Part]:
    """The name, cut wherever another organism may start."""
    traits = vocabulary("organisms")["traits"]
    parts: list[_Part] = [[]]
    for at, (term, stance) in enumerate(pairs):
        following = pairs[at + 1][0] if at + 1 < len(pairs) else term
        describes = following.name in traits and any(
            one.kind == "organism" and one.name != MIXED and taxa(following.name) < taxa(one.name)
            for one, _ in parts[-1]
        )
        # After a species that is not listed, "/word" is another such species.
        strange = following.kind == "unknown" and not any(one.epithet for one, _ in parts[-1])
        strange = strange and stance == AFFIRMED
        if term.kind == "comma" and describes:
            continue
        if term.kind in BETWEEN_PARTS or (term.kind in ("slash", "or") and strange):
            parts.append([])
        else:
            parts[-1].append((term, stance))
    return parts


def _decoded(part: _Part) -> _Part:
    """Codes are short enough to be other words, so one counts only as a part's sole organism."""
    places = [at for at, (term, _) in enumerate(part) if term.kind in ("unknown", "organism")]
    if len(places) != 1:
        return part
    at = places[0]
    term, stance = part[at]
    numbered = any(one.kind == "number" for one, _ in part[at + 1 : at + 2])
    if term.kind == "organism" or term.text not in _codes() or numbered:
        return part
    return [*part[:at], (Term("organism", term.text, _codes()[term.text]), stance), *part[at + 1 :]]


def _organisms(part: _Part) -> list[Growth]:
    found = [
        replace(growth_of(term.name), certain=stance == AFFIRMED, epithet=term.epithet)
        for term, stance in part
        if term.kind == "organism" and stance != DENIED
    ]
    if not found:
        # In a part that denies something, the words that are left describe what is denied.
        kinds = {term.kind for term, stance in part if stance != DENIED}
        explained = "not before" in kinds or any(_is_acronym(*pair) for pair in part)
        if "unknown" in kinds and not explained:
            return [replace(growth_of(ANYTHING), understood=False)]
    mixed = [growth for growth in found if growth.name == MIXED][:1]
    # "Coliform (E. coli)" is one organism, and "mixed growth of E. coli" is more.
    found = [
        growth
        for growth in dict.fromkeys(found)
        if growth.name != MIXED
        and not any(other.certain and other.taxa < growth.taxa for other in found)
    ]
    return mixed + ([_one_of(found)] if _are_alternatives(found, part) else found)


def _are_alternatives(found: list[Growth], part: _Part) -> bool:
    """ "E. faecalis/faecium" and "Klebsiella-Enterobacter" are one organism, not two."""
    kinds = {term.kind for term, _ in part}
    precise = [growth.name in species() for growth in found]
    one_genus = len({growth.name.split()[0] for growth in found}) == 1
    vague = not (all(precise) if "slash" in kinds else any(precise))
    return len(found) > 1 and ("or" in kinds or one_genus or vague)


def _one_of(found: list[Growth]) -> Growth:
    return Growth(
        " or ".join(dict.fromkeys(growth.name for growth in found)),
        frozenset().union(*(growth.taxa for growth in found)),
        frozenset().union(*(growth.possible for growth in found)),
        certain=all(growth.certain for growth in found),
    )


def _is_acronym(term: Term, stance: str) -> bool:
    return term.kind in MARKS and stance != DENIED and "acronym" in vocabulary("marks")[term.name]


def _add_marks(part: _Part, named: list[list[Growth]], at: int, any_named: bool) -> None:
    """Give each mark of a part to the nearest organism that can carry it, or to one it implies."""
    for term, stance in part:
        if term.kind not in MARKS:
            continue
        implied, acronym = (
            growth_of(vocabulary("marks")[term.name]["organism"]),
            _is_acronym(term, stance),
        )
        carriers = next(
            (
                growths
                for growths in (named[at], *reversed(named[:at]), *named[at + 1 :])
                if any(_can_carry(growth, implied, acronym) for growth in growths)
            ),
            None,
        )
        if carriers is None:
            if stance == DENIED or (named[at] and any_named and not acronym):
                continue
            # Beside an organism that cannot carry it, a mark may be another organism or a slip.
            alone = not any_named or (acronym and not any(t.kind == "organism" for t, _ in part))
            carriers = named[at]
            carriers.append(replace(implied, certain=alone and stance != DOUBTED))
        for number, growth in enumerate(carriers):
            if _can_carry(growth, implied, acronym):
                carriers[number] = _marked(growth, term, stance, implied if acronym else None)


def _can_carry(growth: Growth, implied: Growth, acronym: bool) -> bool:
    if acronym and (growth.name == MIXED or not growth.understood):
        return False
    return not growth.possible.isdisjoint(implied.taxa)


def _marked(growth: Growth, term: Term, stance: str, implied: Growth | None) -> Growth:
    if stance == AFFIRMED and implied and implied.taxa < growth.taxa and not growth.epithet:
        growth = replace(growth, name=implied.name, taxa=implied.taxa, possible=implied.possible)
    if (term.kind, stance) == ("mark", AFFIRMED):
        return replace(growth, said=growth.said | {term.name})
    if (term.kind, stance) in (("mark", DENIED), ("opposite", AFFIRMED)):
        return replace(growth, denied=growth.denied | {term.name})
    return growth


def _without(growth: Growth, excluded: Taxa) -> Growth:
    if not excluded or not growth.understood:
        return growth
    if growth.taxa <= excluded:
        return replace(growth, certain=False)
    return replace(growth, taxa=growth.taxa - excluded, possible=growth.possible - excluded)
