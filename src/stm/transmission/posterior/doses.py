"""Who carries the organism in one draw, and what that means for everyone around them."""

from typing import NamedTuple

import numpy as np

from stm.transmission.posterior.history import Days
from stm.transmission.posterior.links import Links
from stm.transmission.sweep import in_place, inlined

NEGLIGIBLE = 1e-3
"""A dose smaller than this is none, which also covers rounding."""
LEAST_HAZARD = 1e-9


class Draw(NamedTuple):
    """Each acquisition has a source and a moment in its day. Given those, the likelihood is
    log-linear in every other patient's states, so their whole history can be drawn at once.

    Attributes:
        carrier: for each row, at the start of its day.
        at_risk: the share of its day before any acquisition, times the patient's susceptibility.
        route, source: of an acquisition on the day. The source is a row, or -1.
        infected: how many acquisitions have this row for their source.
        expected: the chance of carriage, given the patient's earlier swabs alone.
        dose: in each cell.
        demand: how much of a dose given to each cell would be taken by those at risk.
        rate: of each route.
        susceptibility: of each profile.
        exposed: room for a number for each of one patient's links.
    """

    carrier: np.ndarray
    at_risk: np.ndarray
    route: np.ndarray
    source: np.ndarray
    infected: np.ndarray
    expected: np.ndarray
    dose: np.ndarray
    demand: np.ndarray
    rate: np.ndarray
    susceptibility: np.ndarray
    exposed: np.ndarray


def empty_draw(days: Days, links: Links, routes: int) -> Draw:
    rows, cells = len(days.present), len(links.carry)
    return Draw(
        np.zeros(rows, np.int8),
        np.zeros(rows, np.float32),
        np.zeros(rows, np.int8),
        np.full(rows, -1, np.int32),
        np.zeros(rows, np.int32),
        np.zeros(rows, np.float32),
        np.zeros(cells, np.float32),
        np.zeros(cells, np.float32),
        np.zeros(routes),
        np.ones(len(days.terms)),
        np.zeros(np.diff(links.start[days.first]).max()),
    )


@inlined
def acquires(days: Days, draw: Draw, r: int) -> bool:
    return days.present[r] > 0 and draw.carrier[r] == 0 and draw.carrier[r + 1] == 1


@inlined
def expose(links: Links, draw: Draw, start: int, stop: int) -> None:
    """Set `exposed` to what one patient takes by each link, less what they gave themselves."""
    first, last, own = links.start[start], links.start[stop], draw.exposed
    carries = False
    for r in range(start, stop):
        carries |= draw.carrier[r] == 1
    if carries:
        own[: last - first] = 0
        for k in range(first, last):
            kept = links.own_carry[k] * own[links.before[k] - first]
            own[k - first] = kept + links.give[k] * draw.carrier[links.row[k]]
    for k in range(first, last):
        dose = draw.dose[links.cell[k]] - (own[k - first] if carries else 0.0)
        own[k - first] = links.take[k] * dose if dose > NEGLIGIBLE else 0.0


@in_place
def add_up_doses(links: Links, draw: Draw) -> None:
    dose, carry = draw.dose, links.carry
    dose[:] = 0
    for r in range(len(draw.carrier)):
        if draw.carrier[r]:
            for k in range(links.start[r], links.start[r + 1]):
                dose[links.cell[k]] += links.give[k]
    left = np.float32(0)
    for cell in range(len(dose)):
        left = dose[cell] + left * carry[cell] if left > NEGLIGIBLE / 100 else dose[cell]
        dose[cell] = left
    dose[-1] = 1


@in_place
def add_up_demand(links: Links, at_risk: np.ndarray, demand: np.ndarray) -> None:
    carry = links.carry
    demand[:] = 0
    cells, take, row = links.cell, links.take, links.row
    for k in range(len(cells)):
        demand[np.uint32(cells[k])] += take[k] * at_risk[np.uint32(row[k])]
    later = np.float32(0)
    for cell in range(len(demand) - 1, -1, -1):
        here = demand[cell] + later
        demand[cell], later = here, here * carry[cell] if here > NEGLIGIBLE else np.float32(0)


@inlined
def set_carrier(links: Links, draw: Draw, r: int, carrier: int) -> None:
    change, draw.carrier[r] = carrier - draw.carrier[r], carrier
    for k in range(links.start[r], links.start[r + 1] if change else 0):
        cell, amount = links.cell[k], change * links.give[k]
        while abs(amount) > NEGLIGIBLE / 3:
            draw.dose[cell] += amount
            cell += 1
            amount *= links.carry[cell] if cell < len(links.carry) else 0.0


@inlined
def set_at_risk(links: Links, draw: Draw, r: int, at_risk: float) -> None:
    change, draw.at_risk[r] = np.float32(at_risk) - draw.at_risk[r], at_risk
    for k in range(links.start[r], links.start[r + 1] if change else 0):
        cell, amount = links.cell[k], change * links.take[k]
        while abs(amount) > 10 * NEGLIGIBLE:
            draw.demand[cell] += amount
            amount *= links.carry[cell]
            cell -= 1


@inlined
def attribute(days: Days, links: Links, draw: Draw, start: int, stop: int, r: int) -> float:
    """Draw the route and source of an acquisition, after `expose`. Returns its `at_risk`."""
    first, total = links.start[start], draw.rate[0] * days.present[r] + LEAST_HAZARD
    chosen = -1
    for k in range(links.start[r], links.start[r + 1]):
        hazard = draw.rate[links.route[k]] * draw.exposed[k - first]
        total += hazard
        if np.random.random() * total < hazard:
            chosen = k
    draw.route[r] = 0 if chosen < 0 else links.route[chosen]
    if chosen >= 0:
        wanted = np.random.random() * draw.exposed[chosen - first] / links.take[chosen]
        cell, lasting = links.cell[chosen], 1.0
        while wanted >= 0 and lasting > NEGLIGIBLE:
            for m in range(links.member_start[cell], links.member_start[cell + 1]):
                other = links.row[links.member[m]]
                if wanted >= 0 and draw.carrier[other] and not start <= other < stop:
                    draw.source[r] = other
                    wanted -= lasting * links.give[links.member[m]]
            lasting *= links.carry[cell]
            cell -= 1
        if draw.source[r] >= 0:
            draw.infected[draw.source[r]] += 1
    susceptibility = draw.susceptibility[days.profile[r]]
    return -np.log1p(np.random.random() * np.expm1(-total * susceptibility)) / total


@in_place
def attribute_all(days: Days, links: Links, draw: Draw) -> None:
    draw.source[:] = -1
    draw.infected[:] = 0
    for patient in range(len(days.found)):
        start, stop, exposed = days.first[patient], days.first[patient + 1], False
        for r in range(start, stop):
            at_risk = days.present[r] > 0 and draw.carrier[r] == 0
            draw.at_risk[r] = draw.susceptibility[days.profile[r]] * at_risk
            if acquires(days, draw, r):
                if not exposed:
                    expose(links, draw, start, stop)
                draw.at_risk[r], exposed = attribute(days, links, draw, start, stop, r), True
    add_up_demand(links, draw.at_risk, draw.demand)
