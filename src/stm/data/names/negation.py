"""Which organisms and marks a name affirms, which it denies, and which it leaves in doubt."""

from collections.abc import Iterable

from .terms import Term

AFFIRMED, DENIED, DOUBTED = "affirmed", "denied", "doubted"
MARKS = ("mark", "opposite")
BETWEEN_PARTS = ("stop", "comma", "and")
_NAMED = ("organism", *MARKS)
_DENIALS = ("not before", "not after")
_JOINING = ("or", "slash", "and")
_PASSED_OVER = ("links", "number", "bracket", "dash")


def stances(terms: list[Term]) -> list[str]:
    """One for each term. Where the reach of a denial is unclear, what it may cover is doubted."""
    found = [AFFIRMED] * len(terms)
    for at, term in enumerate(terms):
        ahead = range(at + 1, len(terms))
        before = _until(terms, range(at - 1, -1, -1), BETWEEN_PARTS)
        after = _until(terms, ahead, BETWEEN_PARTS)
        # Alone in its part, a word is about the part before: "MRSA, suspected".
        if not before and not after and at and terms[at - 1].kind == "comma":
            before = _until(terms, range(at - 2, -1, -1), BETWEEN_PARTS)
        closes_part = not _until(terms, after, ("bracket",))
        if term.kind == "not next word":
            _set(found, ahead[:1], DENIED)
        elif term.kind in _DENIALS and (
            not before or (term.kind == "not before" and not closes_part)
        ):
            rest = _until(terms, ahead, ("stop", "bracket", "affirm"))
            _set(found, rest, DOUBTED)
            _set(found, _reach(terms, rest), DENIED)
            if not _reach(terms, rest) and not _is_property(terms, rest):
                _set(found, _marks(terms, before), DOUBTED)
        elif term.kind in _DENIALS:
            _deny_behind(terms, found, before)
        elif term.kind == "dash":
            _set(found, _marks(terms, before[:1]), DOUBTED)
        elif term.kind == "doubt":
            _set(found, _marks(terms, before + after) or before + after, DOUBTED)
    return found


def _deny_behind(terms: list[Term], found: list[str], before: list[int]) -> None:
    denied = _reach(terms, range(before[0], -1, -1))
    marks = _marks(terms, before)
    if not denied:
        if not _is_property(terms, before):
            _set(found, marks or before, DOUBTED)
    elif terms[denied[0]].kind == "organism" and marks:
        # "ESBL E. coli not detected" does not say whether another E. coli was.
        _set(found, denied, DOUBTED)
        _set(found, marks, DENIED)
    else:
        _set(found, denied, DENIED)


def _marks(terms: list[Term], places: list[int]) -> list[int]:
    return [at for at in places if terms[at].kind in MARKS]


def _is_property(terms: list[Term], places: list[int]) -> bool:
    kinds = (terms[at].kind for at in places if terms[at].kind not in _PASSED_OVER)
    return next(kinds, None) == "properties"


def _reach(terms: list[Term], places: Iterable[int]) -> list[int]:
    """The first organism or mark in these places, and those listed with it: "KPC or NDM"."""
    reached: list[int] = []
    joined = True
    for at in places:
        kind = terms[at].kind
        if kind in _NAMED and joined:
            if reached and (kind in MARKS) != (terms[reached[0]].kind in MARKS):
                break
            reached.append(at)
            joined = False
        elif kind in _JOINING and reached:
            joined = True
        elif kind not in _PASSED_OVER:
            break
    return reached


def _until(terms: list[Term], places: Iterable[int], ends: tuple[str, ...]) -> list[int]:
    found = []
    for at in places:
        if terms[at].kind in ends:
            break
        found.append(at)
    return found


def _set(found: list[str], places: Iterable[int], stance: str) -> None:
    for at in places:
        if found[at] != DENIED:
            found[at] = stance
