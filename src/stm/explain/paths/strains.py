"""What typing says about whether two subjects had the same organism."""

from collections import Counter

import pandas as pd

from stm.data.record.record import Record


def typed_swabs(record: Record) -> pd.DataFrame:
    swabs = record.swabs.assign(strain=record.source["strain"].str.casefold())
    return swabs[(swabs["result"] == 1) & swabs["strain"].notna()]


class Strains:
    """Args:
    typed: those of `typed_swabs` that are known.
    patient: who is traced. Only their first typed day counts, as a later strain came later.
    """

    def __init__(self, typed: pd.DataFrame, patient: int) -> None:
        own = typed["entity"] == patient
        typed = typed[~own | (typed["day"] == typed["day"][own].min())]
        self._of: dict[int, set[str]] = {}
        for entity, strain in zip(typed["entity"], typed["strain"], strict=True):
            self._of.setdefault(entity, set()).add(strain)
        self._carriers = Counter(strain for each in self._of.values() for strain in each)

    def fit(self, *subjects: int) -> float:
        """0 if no one strain could have passed through them all, and 1 if typing does not say.
        A match counts for more, the rarer its strain."""
        known = [self._of[each] for each in subjects if each in self._of]
        if len(known) < 2:
            return 1.0
        shared = set.intersection(*known)
        return max((len(self._of) / self._carriers[strain] for strain in shared), default=0.0)
