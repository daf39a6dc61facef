"""The parameters' priors, and Metropolis steps on them given who carried the organism when."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from stm.transmission.posterior.doses import LEAST_HAZARD, Draw, acquires, expose
from stm.transmission.posterior.history import Days, Tests
from stm.transmission.posterior.links import PATHWAYS, Links
from stm.transmission.rates import MAX_SITES, Prior
from stm.transmission.sweep import inlined, kernel, sigmoid

# `theta` starts with a strength for each route. One below zero closes the route.
N_ROUTES = len(PATHWAYS)
PRIORS = {
    "clearance": Prior(np.log(0.015), 1.2),
    "importation": Prior(logit(0.12), 1.5),
    "at_start": Prior(0, 1.5),
    "sensitivity": Prior(logit(0.8), 0.9),
    "false_positives": Prior(logit(0.003), 0.9),
}
SITE, TERM = Prior(0, 0.8), Prior(0, 0.5)
CLEARANCE, IMPORTATION, AT_START, SENSITIVITY, FALSE_POSITIVES = range(N_ROUTES, N_ROUTES + 5)
# Then the effects of sites on sensitivity, and of terms on importation and on susceptibility.
SITES = FALSE_POSITIVES + 1
TERMS = SITES + MAX_SITES
_ACQUISITIONS, _SUSCEPTIBILITY, _ARRIVALS, _SWABS = range(4)
_ROUNDS = (24, 1, 1, 6)


class Priors(NamedTuple):
    """Each route is as likely closed as open, but not all are closed. A strength is exponential.

    Attributes:
        centre, spread: of the normal priors. With no spread, a parameter stays where it is.
        unit: each route's rate at a strength of 1.
        closed: how far below zero a closed route's strength ranges. It affects only mixing.
    """

    centre: np.ndarray
    spread: np.ndarray
    unit: np.ndarray
    closed: float


class Counts(NamedTuple):
    """All that the likelihood needs of a draw.

    Attributes:
        escaped: `[profiles, routes]`, the exposure on days with no acquisition.
        cases, case_profile: `[acquisitions, routes]`, that on the others; and their profiles.
        carried, cleared: the days that carriers kept it, and each share of a day that ended it.
        arrivals: the rows that follow time away.
        results: `[site, carrier, positive]`.
    """

    escaped: np.ndarray
    cases: np.ndarray
    case_profile: np.ndarray
    carried: float
    cleared: np.ndarray
    arrivals: np.ndarray
    results: np.ndarray


@kernel
def count(days: Days, tests: Tests, links: Links, draw: Draw) -> Counts:
    acquired = lost = arrived = 0
    for r in range(len(days.present)):
        acquired += acquires(days, draw, r)
        lost += days.present[r] > 0 and draw.carrier[r] > draw.carrier[r + 1]
        arrived += days.away[r] > 0
    escaped, cases = np.zeros((len(days.terms), N_ROUTES)), np.zeros((acquired, N_ROUTES))
    profiles, arrivals = np.zeros(acquired, np.int32), np.zeros(arrived, np.int32)
    cleared, carried = np.zeros(lost), 0.0
    for patient in range(len(days.found)):
        start, stop = days.first[patient], days.first[patient + 1]
        expose(links, draw, start, stop)
        for r in range(start, stop):
            if days.away[r] > 0:
                arrived -= 1
                arrivals[arrived] = r
            if days.present[r] == 0:
                continue
            if draw.carrier[r] and draw.carrier[r + 1]:
                carried += days.present[r]
            elif draw.carrier[r]:
                lost -= 1
                cleared[lost] = days.present[r]
            elif draw.carrier[r + 1]:
                acquired -= 1
                profiles[acquired] = days.profile[r]
                _add(days, links, draw, r, links.start[start], cases, acquired)
            else:
                _add(days, links, draw, r, links.start[start], escaped, days.profile[r])
    results = np.zeros((MAX_SITES, 2, 2))
    for k in range(len(tests.row)):
        if tests.site[k] >= 0:
            results[tests.site[k], draw.carrier[tests.row[k]], 1 if tests.positive[k] else 0] += 1
    return Counts(escaped, cases, profiles, carried, cleared, arrivals, results)


@kernel
def exposure_to_others(days: Days, links: Links, draw: Draw) -> np.ndarray:
    """The mean for a day in hospital, by route, whether or not the patient is a carrier."""
    sums = np.zeros((1, N_ROUTES))
    for patient in range(len(days.found)):
        start, stop = days.first[patient], days.first[patient + 1]
        expose(links, draw, start, stop)
        for r in range(start, stop):
            _add(days, links, draw, r, links.start[start], sums, 0)
    return sums[0] / max(sums[0, 0], 1)


@inlined
def _add(
    days: Days, links: Links, draw: Draw, r: int, first: int, sums: np.ndarray, at: int
) -> None:
    sums[at, 0] += days.present[r]
    for k in range(links.start[r], links.start[r + 1]):
        sums[at, links.route[k]] += draw.exposed[k - first]


@kernel
def effects(terms: np.ndarray, theta: np.ndarray, first: int) -> np.ndarray:
    """The sum of each profile's terms, weighted by the parameters from `first` on."""
    sums = np.zeros(len(terms))
    for profile in range(len(terms)):
        for k in range(terms.shape[1]):
            sums[profile] += terms[profile, k] * theta[first + k]
    return sums


@inlined
def on_arrival(days: Days, theta: np.ndarray, effect: np.ndarray, r: int) -> tuple[float, float]:
    """The chance of arriving as a carrier, for one who had left without it and with it."""
    usual = sigmoid(
        theta[IMPORTATION] + effect[days.profile[r]] + theta[AT_START] * days.at_start[r]
    )
    if days.away[r] == np.inf:
        return usual, usual
    remembered = np.exp(-np.exp(theta[CLEARANCE]) * days.away[r])
    return usual * (1 - remembered), usual * (1 - remembered) + remembered


@inlined
def sensitivity(theta: np.ndarray, site: int) -> float:
    return sigmoid(theta[SENSITIVITY] + theta[SITES + max(site, 0)])


@inlined
def _log_likelihood(
    part: int,
    theta: np.ndarray,
    days: Days,
    draw: Draw,
    counts: Counts,
    unit: np.ndarray,
    effect: np.ndarray,
    escaped: np.ndarray,
) -> float:
    """Args:
    effect: of the terms, for each profile; for the routes, as a factor.
    escaped: `counts.escaped`, summed over whichever axis this part leaves alone.
    """
    total, product = 0.0, 1.0
    if part == _SWABS:
        false = sigmoid(theta[FALSE_POSITIVES])
        for site in range(MAX_SITES):
            for carrier in range(2):
                chance = sensitivity(theta, site) if carrier else false
                total += counts.results[site, carrier, 1] * np.log(chance)
                total += counts.results[site, carrier, 0] * np.log1p(-chance)
        return total
    if part == _ARRIVALS:
        clearance = np.exp(theta[CLEARANCE])
        for share in counts.cleared:
            total += np.log(-np.expm1(-clearance * share))
        for r in counts.arrivals:
            clear, colonised = on_arrival(days, theta, effect, r)
            chance = colonised if draw.carrier[r - 1] else clear
            product *= chance if draw.carrier[r] else 1 - chance
            if product < 1e-200:
                total, product = total + np.log(product), 1.0
        return total + np.log(product) - clearance * counts.carried
    for route in range(N_ROUTES):
        draw.rate[route] = max(theta[route], 0) * unit[route]
    for k in range(len(escaped)):
        total -= escaped[k] * (draw.rate[k] if part == _ACQUISITIONS else np.exp(effect[k]))
    for case in range(len(counts.cases)):
        hazard = LEAST_HAZARD
        for route in range(N_ROUTES):
            hazard += draw.rate[route] * counts.cases[case, route]
        factor = effect[counts.case_profile[case]]
        product *= -np.expm1(-hazard * (factor if part == _ACQUISITIONS else np.exp(factor)))
        if product < 1e-200:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@inlined
def _log_prior(theta: np.ndarray, priors: Priors, k: int) -> float:
    if k >= N_ROUTES:
        return -0.5 * ((theta[k] - priors.centre[k]) / priors.spread[k]) ** 2
    if theta[k] > 0:
        return -theta[k]
    is_open = False
    for route in range(N_ROUTES):
        is_open |= theta[route] > 0
    return -np.log(priors.closed) if is_open and theta[k] > -priors.closed else -np.inf


@kernel
def update_parameters(
    theta: np.ndarray,
    steps: np.ndarray,
    tuning: bool,
    priors: Priors,
    days: Days,
    draw: Draw,
    counts: Counts,
) -> None:
    """Args:
    steps: the usual size of each parameter's proposals, which are fitted while `tuning`.
    """
    terms = days.terms.shape[1]
    for part in range(4):
        first = TERMS if part == _ARRIVALS else TERMS + terms
        effect = effects(days.terms, theta, first)
        escaped = np.zeros(len(effect) if part == _SUSCEPTIBILITY else N_ROUTES)
        for profile in range(len(effect) if part <= _SUSCEPTIBILITY else 0):
            if part == _ACQUISITIONS:
                effect[profile] = np.exp(effect[profile])
            for route in range(N_ROUTES):
                if part == _ACQUISITIONS:
                    escaped[route] += counts.escaped[profile, route] * effect[profile]
                else:
                    rate = max(theta[route], 0) * priors.unit[route]
                    escaped[profile] += counts.escaped[profile, route] * rate
        now = _log_likelihood(part, theta, days, draw, counts, priors.unit, effect, escaped)
        for move in range(len(theta) * _ROUNDS[part]):
            k = other = move % len(theta)
            if _part_of(k, terms) != part or priors.spread[k] == 0:
                continue
            # The data fix the sum of the routes far better than any one of them.
            if k < N_ROUTES and move // len(theta) % 4:
                other = int(np.random.random() * N_ROUTES)
                other = other if priors.spread[other] else k
            step = steps[k] * np.random.normal() * np.exp(0.7 * np.random.normal())
            before = now + _log_prior(theta, priors, k)
            before += _log_prior(theta, priors, other) if other != k else 0
            _shift(theta, effect, days.terms, k, other, first, step)
            new = _log_likelihood(part, theta, days, draw, counts, priors.unit, effect, escaped)
            after = new + _log_prior(theta, priors, k)
            after += _log_prior(theta, priors, other) if other != k else 0
            accepted = np.log(np.random.random()) < after - before
            if accepted:
                now = new
            else:
                _shift(theta, effect, days.terms, k, other, first, -step)
            if tuning:
                steps[k] *= 1.09 if accepted else 0.94


@inlined
def _part_of(k: int, terms: int) -> int:
    if k < N_ROUTES:
        return _ACQUISITIONS
    if k >= TERMS + terms:
        return _SUSCEPTIBILITY
    return _SWABS if SENSITIVITY <= k < TERMS else _ARRIVALS


@inlined
def _shift(
    theta: np.ndarray,
    effect: np.ndarray,
    terms: np.ndarray,
    k: int,
    other: int,
    first: int,
    step: float,
) -> None:
    theta[k] += step
    theta[other] -= step * (other != k)
    for profile in range(len(effect) if k >= TERMS else 0):
        effect[profile] += step * terms[profile, k - first]
