"""Narrowing what counts as positive to some organisms, sites or a resistance profile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.errors import InputError, unknown

from .isolates import swab_isolates
from .names import each_name, genera, is_one_of, plain, specimen_group, vocabulary
from .rule import PROFILES, read_rule


def narrow(
    cohort: Cohort,
    organisms: Sequence[str] = (),
    sites: Sequence[str] = (),
    profile: str | None = None,
    rule: str | Path = "magiorakos",
    count_intermediate: bool = True,
) -> pd.DataFrame:
    """The swabs from `sites`, positive only for `organisms` that are at least as resistant as
    `profile` (AMS asks for susceptible isolates alone). Rows keep their index in `cohort.swabs`.

    A positive whose organism or profile is unknown has no result, rather than a negative one.
    """
    swabs = cohort.swabs
    if organisms or profile:
        isolates = target_isolates(cohort, organisms, profile, rule, count_intermediate)
        # Of the isolates behind a row, a target outweighs an unknown, and that a non-target.
        best = isolates["target"].fillna(0.5).groupby(isolates["swab"]).max().replace(0.5, np.nan)
        result = swabs["result"].copy()
        result.loc[best.index] = best
        swabs = swabs.assign(result=result)
    return swabs[_from_sites(swabs["site"], sites)] if sites else swabs


def target_isolates(
    cohort: Cohort,
    organisms: Sequence[str],
    profile: str | None,
    rule: str | Path | None,
    count_intermediate: bool,
) -> pd.DataFrame:
    """The isolates behind each positive row (`swab`), with `target` 1, 0, or NaN if unknown."""
    isolates = swab_isolates(cohort, read_rule(rule, count_intermediate) if rule else None)
    isolates = isolates[isolates["swab"] >= 0]
    target = np.ones(len(isolates))
    if profile:
        target = _reaches(isolates["profile"], profile)
    if organisms:
        wanted = _among(isolates["organism"], organisms)
        target = np.where(wanted == 0, 0, target * wanted)
    return isolates.assign(target=target)


def _among(found: pd.Series, organisms: Sequence[str]) -> np.ndarray:
    names = list(found.dropna().unique())
    if len(found) and not names:
        raise InputError(
            "target.organisms needs the organism of each positive, and this cohort names none.\n"
            "Add an 'organism' column to the swabs, or leave target.organisms out."
        )
    # A known name may be absent from a cohort, as it is from an early cut of one.
    known = [*names, *genera(), *vocabulary()["species"]]
    for wanted in organisms:
        if not any(is_one_of(name, wanted) for name in known):
            raise unknown("organism", wanted, {*names, *vocabulary()["sets"]})
    return each_name(found, lambda name: any(is_one_of(name, one) for one in organisms), np.nan)


def _reaches(found: pd.Series, profile: str) -> np.ndarray:
    if profile.upper() not in PROFILES:
        raise unknown("resistance profile", profile, PROFILES)
    if len(found) and found.isna().all():
        raise InputError(
            "target.profile needs antibiotic results, and no positive swab has any that the rule "
            "counts.\nAdd a 'susceptibilities' table that shares 'specimen_id' with the swabs, or "
            "leave target.profile out."
        )
    level = PROFILES.index(profile.upper())
    enough = PROFILES[level:] if level else PROFILES[:1]
    return each_name(found, lambda name: name in enough, np.nan)


def _from_sites(found: pd.Series, sites: Sequence[str]) -> np.ndarray:
    names = list(found.dropna().unique())
    if not names:
        raise InputError(
            "target.sites needs the site of each swab, and this cohort names none.\n"
            "Add a 'site' column to the swabs, or leave target.sites out."
        )
    choices = [*names, *vocabulary()["specimen_groups"]]
    for site in sites:
        if plain(site) not in map(plain, choices):
            raise unknown("site or specimen group", site, set(choices))
    wanted = set(map(plain, sites))
    return each_name(found, lambda s: bool(wanted & {plain(s), plain(specimen_group(s))}), False)
