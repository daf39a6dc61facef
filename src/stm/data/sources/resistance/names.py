"""Reading the laboratory's own names for organisms, antibiotics and specimens."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

_NO_EPITHET = {"sp", "spp", "species", "complex", "group", "coagulase", "coag"}


@cache
def vocabulary() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("names.yaml").read_text(encoding="utf-8"))


def plain(name: str) -> str:
    """Lower case, with a single space for each run of punctuation."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))


def each_name(names: pd.Series, read: Callable[[str], Any], gap: Any = None) -> np.ndarray:
    """`read` of every cell, worked out once for each distinct name."""
    codes, distinct = pd.factorize(names)
    return np.array([*map(read, distinct), gap])[codes]


def affirmed(name: str) -> str:
    """An organism's name without what it is said not to be ("..., NOT PSEUDOMONAS")."""
    return re.sub(r"\b(not|no|negative for|other than)\b.*|\bnon \w+", "", plain(name)).strip()


@cache
def members(name: str) -> frozenset[str]:
    """The genera of a set, or the name alone if it is no set."""
    listed = vocabulary()["sets"].get(name, [name])
    return frozenset().union(*({one} if one == name else members(one) for one in listed))


@cache
def genera() -> frozenset[str]:
    return frozenset(vocabulary()["other_genera"]).union(*map(members, vocabulary()["sets"]))


def taxon(name: str) -> str:
    """Genus and species, or the genus alone; the name in plain form if the genus is unknown."""
    text = affirmed(name)
    for species in vocabulary()["species"]:
        text = re.sub(rf"\b{species[0]} {species.split()[1]}\b", species, text)
    for synonym, meaning in vocabulary()["organism_synonyms"].items():
        text = re.sub(rf"\b{synonym}\b", meaning, text)
    words = text.split()
    found = [at for at, word in enumerate(words) if word in genera()]
    if not found:
        return text
    names = [" ".join(w for w in words[at : at + 2] if w not in _NO_EPITHET) for at in found]
    return next((one for one in names if one in vocabulary()["species"]), names[0])


def is_one_of(organism: str, wanted: str) -> bool:
    """Whether the laboratory's name falls under a set, a genus, a species or another name."""
    name, meant = plain(wanted), taxon(wanted)
    if name in genera():
        return taxon(organism).partition(" ")[0] in members(name)
    # "MRSA" and "ESBL E. coli" ask for more than their species, so every word must be there.
    species_alone = (
        meant.split()[-1:] == name.split()[1:] or not set(name.split()[1:]) - _NO_EPITHET
    )
    if meant.partition(" ")[0] in genera() and " " in name and species_alone:
        return f"{taxon(organism)} ".startswith(f"{meant} ")
    return f" {name} " in f" {affirmed(organism)} "


@cache
def _agents() -> dict[str, str]:
    synonyms = vocabulary()["antibiotic_synonyms"]
    return {other: plain(name) for name, others in synonyms.items() for other in others}


def agent(name: str) -> str:
    return _agents().get(plain(name), plain(name))


def specimen_group(site: str) -> str:
    """The group of a specimen, or "" if it has none."""
    text = f" {plain(site)}"
    groups = vocabulary()["specimen_groups"].items()
    return next((group for group, words in groups if any(f" {w}" in text for w in words)), "")
