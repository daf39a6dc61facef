"""Each name for organisms as the set of species that it may stand for.

A name then is a target if its set lies within the target's, is not if they share nothing, and is
too vague to tell otherwise. A genus by itself stands in a set for its species that are not listed.
"""

from functools import cache

from .text import vocabulary

Taxa = frozenset[str]
ANYTHING = "organisms"
MIXED = "mixed growth"
COMPLEX = " complex"


def groups() -> dict[str, list[str]]:
    return vocabulary("organisms")["groups"]


def epithets(genus: str) -> list[str]:
    return vocabulary("organisms")["species"].get(genus, [])


@cache
def species() -> frozenset[str]:
    listed = vocabulary("organisms")["species"]
    return frozenset(f"{genus} {epithet}" for genus in listed for epithet in listed[genus])


@cache
def genera() -> frozenset[str]:
    return frozenset().union(*groups().values()) - set(groups()) - species()


@cache
def taxa(name: str) -> Taxa:
    """The species of a group, a genus, a species, or a species' complex."""
    if name in groups():
        return frozenset().union(*map(taxa, groups()[name]))
    if name in genera():
        return frozenset([name, *(f"{name} {epithet}" for epithet in epithets(name))])
    named, listed = name.removesuffix(COMPLEX), vocabulary("organisms")
    others = listed["serovars"].get(named, [])
    if named != name:
        others = listed["complexes"].get(named, others)
    return frozenset([named, *(f"{named.split()[0]} {epithet}" for epithet in others)])


def counted_as(name: str) -> Taxa:
    """What growth of this name counts as: a complex follows its species."""
    return taxa(name.removesuffix(COMPLEX))


def could_be(name: str) -> Taxa:
    """What growth of this name does not rule out."""
    return taxa(vocabulary("organisms")["wider_senses"].get(name, name))
