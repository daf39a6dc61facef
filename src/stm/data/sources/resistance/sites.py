"""Which swabs bear on a target, by their site."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stm.data.names import each_name, plain, read_organism, specimen_group
from stm.data.names.specimens import specimen_groups
from stm.data.names.taxa import ANYTHING, Taxa, taxa
from stm.data.names.terms import terms
from stm.errors import InputError, unknown

from .phenotypes import Phenotype, phenotype_named, phenotypes
from .wanted import Wanted

TARGET_SCREEN = "target_screen"
"""In `target.sites`, the screens for the target's organisms and for nothing else."""


def refuse_unknown_sites(found: pd.Series, sites: Sequence[str]) -> None:
    if not sites:
        return
    names = list(found.dropna().unique())
    if not names:
        raise InputError(
            "target.sites needs the site of each swab, and this cohort names none.\n"
            "Add a 'site' column to the swabs, or leave target.sites out."
        )
    choices = [*names, *specimen_groups(), TARGET_SCREEN]
    for site in sites:
        if plain(site) not in map(plain, choices):
            raise unknown("site or specimen group", site, set(choices))


def from_sites(found: pd.Series, sites: Sequence[str], wanted: Sequence[Wanted]) -> np.ndarray:
    """Whether each swab is from one of `sites`, or from any if there are none.

    A screen for an unrelated organism is no evidence against the target, so it counts only if
    `sites` holds its very name.
    """
    chosen = set(map(plain, sites))

    def counts(site: str) -> bool:
        if plain(site) in chosen:
            return True
        group = specimen_group(site)
        if wanted and (group == "screen" or plain(TARGET_SCREEN) in chosen):
            sought, resistances = _sought(site)
            if sought and all(sought.isdisjoint(one.taxa) for one in wanted) and group == "screen":
                return False
            if plain(TARGET_SCREEN) in chosen and any(
                _finds(sought, resistances, one) for one in wanted
            ):
                return True
        return not chosen or plain(group) in chosen

    return each_name(found, counts, not chosen).astype(bool)


def _sought(site: str) -> tuple[Taxa, list[Phenotype]]:
    """The organisms and the resistances that a screen's name holds."""
    marks = {term.name for term in terms(site) if term.kind == "mark"}
    resistances = [
        one
        for one in phenotypes().values()
        if marks & (one.named | one.implied_by | one.suggested_by)
        or plain(site) in map(plain, one.screens)
    ]
    named = [growth.taxa for growth in read_organism(site) if growth.name != ANYTHING]
    return frozenset().union(*named, *(taxa(one.organism) for one in resistances)), resistances


def _finds(sought: Taxa, resistances: list[Phenotype], wanted: Wanted) -> bool:
    """A screen for S. aureus finds MRSA, but one for MRSA does not find every S. aureus."""
    covered = not resistances or any(
        phenotype_named(mark) is one or mark in one.implied_by
        for mark in wanted.growth.said
        for one in resistances
    )
    return covered and wanted.taxa <= sought
