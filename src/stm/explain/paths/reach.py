"""How strongly other patients could have reached one patient, through what they shared."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.arrays import Floats
from stm.data.record.record import Record
from stm.explain.paths.evidence import Evidence
from stm.transmission.posterior.doses import add_up_demand
from stm.transmission.posterior.links import link_patients
from stm.transmission.rates import ROUTES

# How a surface's own swabs change the log odds that it passes something on in the days after.
_POSITIVE_SURFACE, _NEGATIVE_SURFACE, _FADING_DAYS = 1.5, -0.5, 10


class Leg(NamedTuple):
    """The giver was with `link` on day `left`, and the receiver on day `taken`."""

    link: int
    left: int
    taken: int
    strength: float


class Visits:
    """The transmission model's links over `evidence.days`, from whose first the days count.

    Attributes:
        patient, day, place: of each link.
    """

    def __init__(self, record: Record, present: pd.DataFrame, evidence: Evidence) -> None:
        first, rates = int(evidence.days[0]), evidence.rates
        rows = present.groupby(["entity", "day"], as_index=False)["share"].sum()
        span = first, int(rows["day"].max()) + 1
        links = link_patients(record, rows.assign(alerted=False), span, rates)
        self.patient, self.place = rows["entity"].to_numpy()[links.row], links.place[links.cell]
        self.day = rows["day"].to_numpy()[links.row] - first
        self.rows = rows.assign(day=rows["day"] - first)

        places, place = np.unique(self.place, return_inverse=True)
        swabs = evidence.by_day(places)
        swabbed = np.select([swabs > 0, swabs < 0], [_POSITIVE_SURFACE, _NEGATIVE_SURFACE])
        for day in range(1, swabbed.shape[1]):
            swabbed[:, day] += swabbed[:, day - 1] * np.exp(-1 / _FADING_DAYS)
        factor = np.exp(np.minimum(swabbed, _POSITIVE_SURFACE))[place, self.day]
        factor[links.route == ROUTES.index("roommate")] = 1
        by_route = {route: rates[route] for route in ROUTES}
        for surface in ("bed", "room"):  # A dose of 1 is that of a carrier's long use.
            by_route[surface] /= 1 + rates[f"{surface}_decay"] / rates[f"{surface}_shedding"]
        rate = np.array(list(by_route.values()))[links.route] * (self.place >= 0)
        self.links = links._replace(take=(links.take * rate * factor).astype(np.float32))


class Reach:
    """One receiver's exposure to everyone else.

    Args:
        acquiring: for each day, the weight of the receiver acquiring the organism then.

    Attributes:
        patient, day: of other patients' links to the receiver's places.
        strength: for each of those, its weight if that patient carried the organism that day.
    """

    def __init__(self, receiver: int, acquiring: Floats, visits: Visits) -> None:
        self._visits, self._acquiring, links = visits, acquiring, visits.links
        self._own = np.flatnonzero(visits.patient == receiver)
        at_risk = acquiring[visits.rows["day"]] * (visits.rows["entity"] == receiver).to_numpy()
        # Scaled, since a demand that is tiny beside a patient-day's counts as none.
        scale, demand = 1e4 / max(at_risk.max(), 1e-300), np.zeros(len(links.carry), np.float32)
        add_up_demand(links, (at_risk * scale).astype(np.float32), demand)
        self._others = np.flatnonzero((demand[links.cell] > 0) & (visits.patient != receiver))
        self.patient, self.day = visits.patient[self._others], visits.day[self._others]
        given = links.give[self._others].astype(float)
        self.strength = given * demand[links.cell[self._others]] / scale

    def passing_on(self, giver: int) -> Floats:
        """For each day, the strength of all the giver's visits after it."""
        rows = self.patient == giver
        daily = np.bincount(self.day[rows], self.strength[rows], len(self._acquiring))
        return np.append(np.cumsum(daily[::-1])[-2::-1], 0)

    def best_leg(self, giver: int, carrying: Floats) -> Leg:
        """The giver's strongest place, and the likeliest days on which it was used."""
        visits, links, rows = self._visits, self._visits.links, self.patient == giver
        given, weight = self._others[rows], self.strength[rows] * carrying[self.day[rows]]
        by_place = pd.Series(weight).groupby(visits.place[given]).sum()
        place = by_place.idxmax()
        left = given[np.argmax(np.where(visits.place[given] == place, weight, -1))]
        taken = self._own[(visits.place[self._own] == place)]
        taken = taken[links.cell[taken] >= links.cell[left]]
        cells = links.cell[taken] - links.cell[left]
        lasts = np.cumprod(np.r_[1, links.carry[links.cell[left] + 1 :][: cells.max()]])[cells]
        best = taken[np.argmax(lasts * links.take[taken] * self._acquiring[visits.day[taken]])]
        return Leg(int(place), int(visits.day[left]), int(visits.day[best]), by_place.max())
