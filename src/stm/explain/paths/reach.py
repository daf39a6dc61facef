"""How strongly other patients could have reached one patient, through what they shared."""

from typing import Any, NamedTuple

import numpy as np

from stm.arrays import Floats, Ints
from stm.data.record.entities import BED, ROOM, STAFF, WARD
from stm.data.record.exposure import exposure
from stm.data.record.record import Record
from stm.explain.paths.evidence import Evidence


class Route(NamedTuple):
    """The chance of passing the organism on, for each day that a carrier spends with a link."""

    same_day: float
    # The same-day chance is divided by the number of other patients there, to this power.
    dilution: float
    later: float
    fading_days: float


def routes_of(rates: dict[str, float]) -> dict[int, Route]:
    """From the transmission model's rates, by the kind of link."""

    def later(name: str) -> tuple[float, float]:
        return rates[f"{name}_shedding"] * rates[name], 1 / rates[f"{name}_decay"]

    return {
        WARD: Route(rates["ward"], 1, 0, 1),
        ROOM: Route(rates["roommate"], 0.5, *later("room")),
        BED: Route(later("bed")[0], 0, *later("bed")),
        STAFF: Route(later("staff")[0], 0.5, *later("staff")),
    }


# How a surface's own swabs change the log odds that it passes something on in the days after.
_POSITIVE_SURFACE, _NEGATIVE_SURFACE = 1.5, -0.5


class Visits(NamedTuple):
    """The rows of the exposure table."""

    patient: Ints
    link: Ints
    day: Ints
    share: Floats

    def where(self, rows: np.ndarray | slice) -> "Visits":
        return Visits(self.patient[rows], self.link[rows], self.day[rows], self.share[rows])


class Leg(NamedTuple):
    """The giver was with `link` on day `left`, and the receiver on day `taken`."""

    link: int
    left: int
    taken: int
    strength: float


def list_visits(record: Record) -> Visits:
    """Every visit, in order of day. One on an earlier day than d is always known on d."""
    rows = record.view(exposure)
    columns: list[Any] = [rows[name].to_numpy() for name in Visits._fields]
    visits = Visits(*columns)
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
        np.add.at(receiving, (np.searchsorted(links, own.link), own.day), own.share)
        receiving = np.minimum(receiving, 1) * acquiring
        np.add.at(others, at, self.visits.share)

        by_kind = routes_of(evidence.rates)
        routes = np.array([by_kind[of] for of in kind[links]]).reshape(-1, len(Route._fields))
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
        self.strength = (self._same_day + lingering)[at] * self.visits.share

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
