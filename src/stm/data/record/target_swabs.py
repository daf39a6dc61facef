"""The swabs and cultures that bear on a target."""

import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import CULTURE, sought_by
from stm.settings import Target


def target_swabs(cohort: Cohort, target: Target) -> pd.DataFrame:
    """With results to match the target. A culture is kept only if it is known to have grown it."""
    swabs = cohort.swabs
    cultures = swabs["screened_for"] == CULTURE
    if not (target.organisms or target.sites or target.profile or cultures.any()):
        return swabs
    from stm.data.sources.resistance.narrowing import Narrowing, narrow

    reading = (target.profile, target.rule, target.count_intermediate)
    swabs = narrow(cohort, target.organisms, target.sites, *reading)
    if not cultures.any():
        return swabs
    if target.organisms or target.profile:
        grown = swabs.index[swabs["result"] == 1]
    elif sought := organisms_sought(cohort):
        found = Narrowing(cohort, sought, (), *reading).positives
        grown = found.index[found["target"] == 1]
    else:
        grown = swabs.index[:0]
    return swabs[~cultures[swabs.index] | swabs.index.isin(grown)]


def organisms_sought(cohort: Cohort) -> list[str]:
    """What the screen's name means, where that is an organism that we know."""
    return sorted(sought_by(cohort.screens) - {"MRGN"})
