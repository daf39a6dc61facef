"""Yes, no or unknown, with the reason, and how such answers combine."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Why(StrEnum):
    """Why an answer is unknown, most pressing first; or, for the last two, how it was reached."""

    INTERMEDIATE = "an I decides it and target.count_intermediate is not set"
    ORGANISM = "the organism's name is not understood"
    ANTIBIOTIC = "an antibiotic's name is not understood"
    INTERPRETATION = "an interpretation is not understood"
    UNNAMED = "no organism is named"
    VAGUE = "the organism's name is too vague"
    INCONCLUSIVE = "the antibiotic results are inconclusive"
    UNCOVERED = "the rule does not cover the organism"
    UNTESTED = "no antibiotic that would tell has a result"
    INFERRED = "inferred from antibiotic results"
    UNIDENTIFIED = "not identified"


class Answer(NamedTuple):
    value: bool | None
    why: Why | None = None


YES, NO = Answer(True), Answer(False)
_PRESSING = {why: place for place, why in enumerate(Why)}


def weight(answer: Answer) -> tuple[int, int]:
    """A yes outweighs an unknown, and that a no. A plain yes and an explained no come first."""
    place = _PRESSING[answer.why] if answer.why else -1 if answer.value else len(Why)
    return {True: 2, None: 1, False: 0}[answer.value], -place


def any_of(answers: Iterable[Answer]) -> Answer:
    return max(answers, key=weight, default=NO)


def all_of(answers: Iterable[Answer]) -> Answer:
    """The first no; or else the first unknown, since a later question may rest on it."""
    found = list(answers)
    for value in (False, None):
        for answer in found:
            if answer.value is value:
                return answer
    return next((answer for answer in found if answer.why), YES)
