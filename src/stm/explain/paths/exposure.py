"""How strongly other patients could have reached one patient, through what they shared."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.cohort.time_rule import day_of
from stm.data.record.entities import BED, ROOM, STAFF, WARD
from stm.data.record.record import Record
from stm.explain.paths.evidence import Evidence


class Route(NamedTuple):
    """The chance of passing the organism on, for each day that a carrier spends with a link."""

    same_day: float
    # The same-day chance is divided by the number of other patients there, to this power.
    dilution: float
    later: float
    fading_days: float


ROUTES = {
    WARD: Route(same_day=0.01, dilution=1, later=0, fading_days=1),
    ROOM: Route(same_day=0.02, dilution=0.5, later=0.0005, fading_days=7),
    BED: Route(same_day=0.002, dilution=0, later=0.002, fading_days=7),
    STAFF: Route(same_day=0.008, dilution=0.5, later=0.004, fading_days=1),
}
# How a surface's own swabs change the log odds that it passes something on in the days after.
_POSITIVE_SURFACE, _NEGATIVE_SURFACE = 1.5, -0.5


class Visits(NamedTuple):
    """A row for each day of a patient with a link: a ward, room, bed or staff member."""

    patient: Ints
    link: Ints
    day: Ints

    def where(self, rows: np.ndarray | slice) -> "Visits":
        return Visits(*(column[rows] for column in self))


class Leg(NamedTuple):
    """The giver was with `link` on day `left`, and the receiver on day `taken`."""

    link: int
    left: int
    taken: int
    strength: float


def list_visits(record: Record) -> Visits:
    """Every visit, in order of day. One on an earlier day than d is always known on d."""
    places = record.census.melt(["entity", "day"], ["ward", "room", "bed"], value_name="link")
    contacts, entities = record.cohort.contacts, record.entities
    staff = pd.DataFrame(
        {
            "entity": entities.codes("patient", contacts),
            "link": entities.codes("staff", contacts),
            "day": day_of(contacts["contact_at"]),
        }
    ).drop_duplicates()
    rows = pd.concat([places.loc[places["link"] >= 0, staff.columns], staff])
    visits = Visits(*(rows[name].to_numpy(np.int64) for name in staff.columns))
    return visits.where(np.argsort(visits.day, kind="stable"))


class Reach:
    """One receiver's exposure to everyone else. Days count from the first of `evidence.days`.

    Args:
        acquiring: for each day, the weight of the receiver acquiring the organism then.

    Attributes:
        visits: other patients' visits to the receiver's links.
        strength: for each of those, its weight if that patient carried the organism that day.
    """

    def __init__(
        self, receiver: int, acquiring: Floats, visits: Visits, kind: Ints, evidence: Evidence
    ) -> None:
        own = visits.where(visits.patient == receiver)
        self._links = links = np.unique(own.link)
        self.visits = visits.where(np.isin(visits.link, links) & (visits.patient != receiver))
        at = np.searchsorted(links, self.visits.link), self.visits.day
        days = np.arange(len(acquiring))
        receiving, others = np.zeros((2, len(links), len(days)))
        receiving[np.searchsorted(links, own.link), own.day] = acquiring[own.day]
        np.add.at(others, at, 1)

        routes = np.array([ROUTES[of] for of in kind[links]]).reshape(-1, len(Route._fields))
        same_day, dilution, later, fading_days = routes.T
        self._fade = np.exp(-1 / fading_days)
        swabs = evidence.by_day(links)
        swabbed = np.select([swabs > 0, swabs < 0], [_POSITIVE_SURFACE, _NEGATIVE_SURFACE])
        for day in days[1:]:
            swabbed[:, day] += swabbed[:, day - 1] * self._fade
        self._same_day = receiving * same_day[:, None] / np.maximum(others, 1) ** dilution[:, None]
        self._later = receiving * later[:, None] * np.exp(np.minimum(swabbed, _POSITIVE_SURFACE))
        lingering = np.zeros_like(receiving)
        for day in days[-2::-1]:
            lingering[:, day] = (lingering[:, day + 1] + self._later[:, day + 1]) * self._fade
        self.strength = (self._same_day + lingering)[at]

    def passing_on(self, giver: int) -> Floats:
        """For each day, the strength of all the giver's visits after it."""
        rows = self.visits.patient == giver
        daily = np.bincount(self.visits.day[rows], self.strength[rows], self._later.shape[1])
        return np.append(np.cumsum(daily[::-1])[-2::-1], 0)

    def best_leg(self, giver: int, carrying: Floats) -> Leg:
        """The giver's strongest link, and the likeliest days on which it was used."""
        rows = self.visits.patient == giver
        visits = self.visits.where(rows)
        weight = self.strength[rows] * carrying[visits.day]
        at = np.searchsorted(self._links, visits.link)
        by_link = np.bincount(at, weight)
        best = by_link.argmax()
        left = visits.day[np.argmax(weight * (at == best))]
        later = self._later[best, left + 1 :]
        faded = later * self._fade[best] ** np.arange(1, len(later) + 1)
        lag = np.argmax(np.r_[self._same_day[best, left], faded])
        return Leg(int(self._links[best]), int(left), int(left + lag), float(by_link[best]))
