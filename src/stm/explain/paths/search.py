"""Ranking the carriers who could have been one patient's source."""

import numpy as np
import pandas as pd

from stm.arrays import Floats
from stm.explain.paths.evidence import Evidence
from stm.explain.paths.reach import Leg, Reach, Visits
from stm.explain.paths.strains import Strains

# Only the patients with most contact are tried as intermediates.
_INTERMEDIATES = 10


class Search:
    """Weighs each earlier carrier, directly and through one patient not known to be a carrier."""

    def __init__(self, patient: int, visits: Visits, evidence: Evidence, strains: Strains) -> None:
        self._patient, self._strains = patient, strains
        direct = Reach(patient, evidence.acquiring(patient), visits)
        contact = pd.Series(direct.strength).groupby(direct.patient).sum()
        unsuspected = contact[(contact > 0) & ~contact.index.isin(evidence.first_positive.index)]
        self._exposures = {patient: direct}
        for other in unsuspected.sort_values(ascending=False, kind="stable").index[:_INTERMEDIATES]:
            acquiring = evidence.acquiring(other) * direct.passing_on(other)
            self._exposures[other] = Reach(other, acquiring, visits)

        met = np.concatenate([exposure.patient for exposure in self._exposures.values()])
        self._carriers = np.intersect1d(met[met != patient], evidence.first_positive.index)
        theirs = visits.rows[visits.rows["entity"].isin(self._carriers)]
        present = np.zeros((len(self._carriers), len(evidence.days)), bool)
        present[np.searchsorted(self._carriers, theirs["entity"]), theirs["day"]] = True
        self._carrying = evidence.carrying(self._carriers, present)

    def best(self, top: int) -> tuple[list[tuple[list[int], list[Leg], float]], float]:
        """The patients, legs and weight of each path, and the weight of all that there are."""
        # [receiver, carrier]
        weights = np.array([self._weigh(*each) for each in self._exposures.items()])
        total = weights.sum(0)
        paths = []
        for carrier in np.argsort(-total, kind="stable")[: min(top, np.count_nonzero(total))]:
            source = self._carriers[carrier]
            legs = {
                receiver: exposure.best_leg(source, self._carrying[carrier])
                for (receiver, exposure), weight in zip(
                    self._exposures.items(), weights[:, carrier], strict=True
                )
                if weight
            }
            receiver, leg = max(legs.items(), key=lambda item: item[1].strength)
            chain, route = [source, receiver], [leg]
            if receiver != self._patient:
                afterwards = (np.arange(self._carrying.shape[1]) > leg.taken).astype(float)
                route.append(self._exposures[self._patient].best_leg(receiver, afterwards))
                chain.append(self._patient)
            paths.append((chain, route, float(total[carrier])))
        return paths, float(total.sum())

    def _weigh(self, receiver: int, exposure: Reach) -> Floats:
        rows = np.isin(exposure.patient, self._carriers)
        carrier = np.searchsorted(self._carriers, exposure.patient[rows])
        weight = exposure.strength[rows] * self._carrying[carrier, exposure.day[rows]]
        fits = [self._strains.fit(*{each, receiver, self._patient}) for each in self._carriers]
        return np.bincount(carrier, weight, len(self._carriers)) * np.array(fits, float)
