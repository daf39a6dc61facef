"""An organism's name, cut into the terms that it is made of."""

import re
from dataclasses import dataclass, replace
from functools import cache

from .taxa import COMPLEX, epithets, genera, groups, species
from .text import lowered, plain, vocabulary

_SHORTEST_EPITHET = 4
_SIGNS = (
    (r"\((?:formerly[^)]*|s)\)", " "),
    (r"\bbla_?(?=kpc|ndm|oxa|vim|imp|ctx)", ""),
    (r"\br/o\b", "?"),
    (r":\s*no\b(?=\s+\w+:)", " negative;"),  # "ESBL: no CPE: yes"
    (
        r"\+\s?ve\b|(?:(?<=gram)|(?<=coag)|(?<=coagulase))[\s(]*\+|\+(?=\s*(?:$|[),;]))",
        " positive ",
    ),
    (r"-\s?ve\b|(?<=gram)[\s(]*-(?=[\s)])(?![\s)]*(?:pos|neg))|-(?=\s*(?:$|[),;]))", " negative "),
)
# A hyphen that touches only the word before it may be a minus sign or a dash.
_TOKENS = re.compile(r"[^\W\d_]+|\d+|[;,+&/()?|\n]|(?<=\w)-(?=\s)")
_PUNCTUATION = {
    **dict.fromkeys(";|\n", "stop"),
    **dict.fromkeys("+&", "and"),
    **dict.fromkeys("()", "bracket"),
    ",": "comma",
    "/": "slash",
    "?": "doubt",
    "-": "dash",
}


@dataclass(frozen=True)
class Term:
    """A word or phrase.

    Attributes:
        kind: `organism`, `mark`, `opposite` (of a mark), `number`, `unknown`, a kind of
            punctuation, or a key of `grammar` in organisms.yaml.
        text: As it was written, in plain form.
        name: The organism or the mark, as the vocabulary spells it.
        epithet: The word after a genus, if it is none of that genus's listed species.
    """

    kind: str
    text: str = ""
    name: str = ""
    epithet: str = ""


def terms(name: str) -> list[Term]:
    text = lowered(name)
    for sign, word in _SIGNS:
        text = re.sub(sign, word, text)
    tokens = _without_former_genera(_TOKENS.findall(text))
    found: list[Term] = []
    while tokens:
        term, length = _first_term(tokens)
        found.append(replace(term, text=plain(" ".join(tokens[:length]))))
        tokens = tokens[length:]
    return _with_species(found)


@cache
def _phrases() -> dict[str, Term]:
    listed = vocabulary("organisms")
    found = {word: Term(kind) for kind, words in listed["grammar"].items() for word in words}
    for name, mark in vocabulary("marks").items():
        found |= dict.fromkeys([name, *mark.get("spellings", [])], Term("mark", name=name))
        found |= dict.fromkeys(mark.get("opposites", []), Term("opposite", name=name))
    for name in (*groups(), *genera(), *species()):
        found.setdefault(name, Term("organism", name=name))
    for name, spellings in listed["synonyms"].items():
        found |= dict.fromkeys(spellings, Term("organism", name=name))
    return {plain(phrase): term for phrase, term in found.items()}


@cache
def _longest_phrase() -> int:
    return max(len(phrase.split()) for phrase in _phrases())


def _without_former_genera(tokens: list[str]) -> list[str]:
    """ "Pantoea (Enterobacter) agglomerans" names one organism."""
    for at in range(len(tokens) - 3):
        if tokens[at] in genera() and tokens[at + 1 : at + 4 : 2] == ["(", ")"]:
            known = _phrases().get(tokens[at + 2])
            if known is None or known.name in genera():
                return tokens[: at + 1] + _without_former_genera(tokens[at + 4 :])
    return tokens


def _first_term(tokens: list[str]) -> tuple[Term, int]:
    """The longest term that the tokens start with, and how many it takes."""
    if tokens[0] in _PUNCTUATION:
        return Term(_PUNCTUATION[tokens[0]]), 1
    for length in range(min(_longest_phrase(), len(tokens)), 1, -1):
        if term := _phrases().get(" ".join(tokens[:length])):
            return term, length
    term = _phrases().get(tokens[0])
    if len(tokens) > 1 and (term is None or term.kind != "mark"):
        genus = term.name if term and term.kind == "organism" else tokens[0]
        if name := _shortened_species(genus, tokens[1]):
            return Term("organism", name=name), 2
    if term:
        return term, 1
    if tokens[0].endswith("virus"):
        return Term("organism", name="viruses"), 1
    return Term("number" if tokens[0].isdecimal() else "unknown"), 1


def _shortened_species(genus: str, epithet: str) -> str:
    """The one species that starts so, as in "Ps. aeruginosa" and "Kleb pneumo"."""
    if len(epithet) < _SHORTEST_EPITHET:
        return ""
    fitting = [
        f"{name} {listed}"
        for name, all_listed in vocabulary("organisms")["species"].items()
        if name.startswith(genus)
        for listed in all_listed
        if listed.startswith(epithet)
    ]
    fitting = [name for name in fitting if name.endswith(f" {epithet}")] or fitting
    return fitting[0] if len(fitting) == 1 else ""


def _with_species(found: list[Term]) -> list[Term]:
    """Join to each organism the word after it, and give a lone species its genus."""
    named = [term.name.split()[0] for term in found if term.kind == "organism"]
    named += [vocabulary("marks")[term.name]["organism"] for term in found if term.kind == "mark"]
    joined: list[Term] = []
    for term in found:
        last = joined[-1] if joined else Term("stop")
        text = f"{last.text} {term.text}"
        if term.kind == "complex" and last.name in species():
            joined[-1] = replace(last, text=text, name=last.name + COMPLEX)
        elif term.kind != "unknown":
            joined.append(term)
        elif genus := next((genus for genus in named if term.text in epithets(genus)), None):
            joined.append(Term("organism", term.text, f"{genus} {term.text}"))
        elif last.name in genera() and not last.epithet:
            joined[-1] = replace(last, text=text, epithet=term.text)
        else:
            joined.append(term)
    return joined
