"""Drawing each patient's whole history of carriage, given everyone else's.

This is the individual forward filtering and backward sampling of Touloupou et al. (2020).
"""

import numpy as np

from stm.transmission.posterior.doses import (
    LEAST_HAZARD,
    Draw,
    acquires,
    attribute,
    expose,
    set_at_risk,
    set_carrier,
)
from stm.transmission.posterior.history import Days, Tests
from stm.transmission.posterior.links import Links
from stm.transmission.posterior.parameters import (
    CLEARANCE,
    FALSE_POSITIVES,
    TERMS,
    effects,
    on_arrival,
    sensitivity,
)
from stm.transmission.sweep import inlined, kernel, sigmoid, updated

# What one patient's rows hold while they are drawn. `GAIN` and `KEEP` lead to the next row.
EVIDENCE, SPARED, FILTERED, GAIN, KEEP = range(5)
_GROWN = 1000.0
"""How much likelier a carrier's clinical culture is to grow the organism."""


@kernel
def draw_carriage(
    days: Days, tests: Tests, links: Links, draw: Draw, theta: np.ndarray, share: float
) -> None:
    """Args:
    share: of the patients who were never found positive, how many to draw afresh.
    """
    effect, false = effects(days.terms, theta, TERMS), sigmoid(theta[FALSE_POSITIVES])
    clearance, longest, test = np.exp(theta[CLEARANCE]), 0, 0
    keeps = np.exp(-clearance)
    for patient in range(len(days.found)):
        longest = max(longest, days.first[patient + 1] - days.first[patient])
    own = np.zeros((longest, 5))
    for patient in range(len(days.found)):
        start, stop = days.first[patient], days.first[patient + 1]
        if days.found[patient] < 0 and np.random.random() > share:
            continue
        own[: stop - start, EVIDENCE] = 1
        while test < len(tests.row) and tests.row[test] < stop:
            if tests.row[test] >= start:
                found = sensitivity(theta, tests.site[test])
                ratio = found / false if tests.positive[test] else (1 - found) / (1 - false)
                own[tests.row[test] - start, EVIDENCE] *= ratio if tests.site[test] >= 0 else _GROWN
            test += 1
        _spare_others(links, draw, start, stop, own)
        expose(links, draw, start, stop)
        chance = alone = on_arrival(days, theta, effect, start)[0]
        for r in range(start, stop):
            s = r - start
            weight, draw.expected[r] = own[s, EVIDENCE] * np.exp(-own[s, SPARED]), alone
            chance = 1.0 if draw.infected[r] else updated(chance, weight)
            gain = keep = 0.0
            if days.present[r] > 0:
                hazard = draw.rate[0] * days.present[r] + LEAST_HAZARD
                for k in range(links.start[r], links.start[r + 1]):
                    hazard += draw.rate[links.route[k]] * draw.exposed[k - links.start[start]]
                gain = -np.expm1(-hazard * draw.susceptibility[days.profile[r]])
                keep = keeps if days.present[r] == 1 else np.exp(-clearance * days.present[r])
            elif r + 1 < stop:
                gain, keep = on_arrival(days, theta, effect, r + 1)
            own[s, FILTERED], own[s, GAIN], own[s, KEEP] = chance, gain, keep
            chance = gain + (keep - gain) * chance
            alone = gain + (keep - gain) * updated(alone, own[s, EVIDENCE])
        _sample_backwards(days, links, draw, start, stop, own)


@inlined
def _spare_others(links: Links, draw: Draw, start: int, stop: int, own: np.ndarray) -> None:
    """The hazard that others withstood, if the patient was a carrier on each day."""
    first, last, demand = links.start[start], links.start[stop], draw.exposed
    demand[: last - first] = 0
    own[: stop - start, SPARED] = 0
    for k in range(last - 1, first - 1, -1):
        r = links.row[k]
        mine = demand[k - first] + links.take[k] * draw.at_risk[r]
        demand[links.before[k] - first] += links.own_carry[k] * mine
        others = max(draw.demand[links.cell[k]] - mine, 0)
        own[r - start, SPARED] += draw.rate[links.route[k]] * links.give[k] * others


@inlined
def _sample_backwards(
    days: Days, links: Links, draw: Draw, start: int, stop: int, own: np.ndarray
) -> None:
    changed = False
    for r in range(stop - 1, start - 1, -1):
        s = r - start
        on, off = own[s, FILTERED], 1 - own[s, FILTERED]
        if r + 1 < stop:
            on *= own[s, KEEP] if draw.carrier[r + 1] else 1 - own[s, KEEP]
            off *= own[s, GAIN] if draw.carrier[r + 1] else 1 - own[s, GAIN]
        carrier = 1 if np.random.random() * (on + off) < on else 0
        if carrier != draw.carrier[r]:
            set_carrier(links, draw, r, carrier)
            changed = True
    for r in range(start, stop if changed else start):
        if draw.source[r] >= 0:
            draw.infected[draw.source[r]] -= 1
            draw.source[r] = -1
        at_risk = draw.susceptibility[days.profile[r]] * (days.present[r] > 0)
        if acquires(days, draw, r):
            at_risk = attribute(days, links, draw, start, stop, r)
        set_at_risk(links, draw, r, at_risk * (1 - draw.carrier[r]))
