"""Which agent a name stands for, and what a result says."""

import re
from functools import cache

from .text import holds, lowered, plain, vocabulary

UNTESTED, UNCLEAR = "untested", "unclear"
# WHONET's guideline, method (disc, MIC or Etest) and disc strength, as in SXT_ND1_2.
_SUFFIX = re.compile(r"(?<=\w)[_\s-][nefsdtba][dme](?![a-z])")
_SPELLING = (("ph", "f"), ("th", "t"), ("ll", "l"), ("y", "i"), ("k", "c"), ("[aeo]$", ""))
_LONGEST_CODE = 5


def agent(name: str) -> str | None:
    """The agent or the mark of resistance, as the vocabulary spells it. None if there is none."""
    if found := _agents().get(_key(plain(name))):
        return found
    qualifiers = vocabulary("antibiotics")["qualifiers"]
    words = [
        word for word in plain(_SUFFIX.sub(" ", lowered(name))).split() if word not in qualifiers
    ]
    letters = [word for word in words if not word.isdecimal()]
    strength = [word for word in words if word.isdecimal()][:1]
    found = _agents().get(_key(" ".join(words))) or _spelt(letters)
    if found is None:
        # Such as "CIP - Ciprofloxacin". Two different agents are a combination, which is neither.
        halves = ((_spelt(letters[:at]), _spelt(letters[at:])) for at in range(1, len(letters)))
        found = next((first for first, second in halves if first and first == second), None)
    return found and (_spelt([plain(found), *strength]) or found)


def interpretation(word: str, tested: str | None) -> str:
    """S, I, R, `UNTESTED` or `UNCLEAR`, for a result of the agent `tested`."""
    listed = vocabulary("antibiotics")
    text = " ".join(
        one for one in plain(word).split() if not one.isdecimal() and one not in ("mic", "mm")
    )
    if holds(text, "increased exposure"):
        return "S"
    if found := _meaning(text, listed["interpretations"]):
        return found
    if tested in listed["screens"] or tested in vocabulary("marks"):
        sign = {"+": "positive", "-": "negative"}.get(lowered(word).strip(), text)
        if found := _meaning(sign, listed["screen_results"]):
            return found
    return UNCLEAR if lowered(word).strip(" -.") else UNTESTED


def stands_in_for(name: str) -> str:
    return vocabulary("antibiotics")["stand_ins"].get(name, name)


def known_agents() -> set[str]:
    return set(_agents().values())


def _meaning(text: str, meanings: dict[str, list[str]]) -> str | None:
    return next((name for name, words in meanings.items() if text in map(plain, words)), None)


def _spelt(words: list[str]) -> str | None:
    return _agents().get(_key(" ".join(words)))


def _key(text: str) -> str:
    """Plain text without the differences between national spellings. Codes stay as they are."""
    words = text.split()
    for letters, simpler in _SPELLING:
        words = [re.sub(letters, simpler, w) if len(w) > _LONGEST_CODE else w for w in words]
    return "".join(words)


@cache
def _agents() -> dict[str, str]:
    listed = vocabulary("antibiotics")
    # As a test's name, IMP is far more often imipenem than the carbapenemase.
    marks = {name: mark.get("spellings", []) for name, mark in vocabulary("marks").items()}
    del marks["imp"]
    return {
        _key(plain(spelling)): name
        for name, spellings in (marks | listed["agents"] | listed["screens"]).items()
        for spelling in (name, *spellings)
    }
