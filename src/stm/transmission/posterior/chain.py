"""One Markov chain, and what it keeps of its draws."""

from typing import NamedTuple

import numpy as np

from stm.transmission.posterior.carriage import draw_carriage
from stm.transmission.posterior.doses import (
    Draw,
    acquires,
    add_up_doses,
    attribute_all,
    empty_draw,
)
from stm.transmission.posterior.history import Days, History, Tests
from stm.transmission.posterior.parameters import (
    FALSE_POSITIVES,
    IMPORTATION,
    N_ROUTES,
    TERMS,
    Priors,
    count,
    effects,
    sensitivity,
    update_parameters,
)
from stm.transmission.sweep import kernel, sigmoid

IMPORTED, FALSE = N_ROUTES, N_ROUTES + 1
_NEVER_POSITIVE_SHARE = 0.25


class Tally(NamedTuple):
    """Sums over the draws.

    Attributes:
        origin: `[patients, routes + 2]`, how what a first positive swab found had come: by a
            route, `IMPORTED`, or not at all (`FALSE`).
        acquired: for each row, that it had come on that day.
        positive: for each test, its chance given the patient's earlier swabs.
    """

    origin: np.ndarray
    acquired: np.ndarray
    positive: np.ndarray


class Chain:
    """Attributes:
    trace: a row for each kept draw: the acquisitions by each route, the mean chance of
        importation, and `theta`.
    """

    def __init__(self, history: History, priors: Priors, seed: np.random.SeedSequence) -> None:
        self._history, self._priors, self._rng = history, priors, np.random.default_rng(seed)
        days, tests = history.days, history.tests
        # Chains start apart, so that their agreement means something.
        self.theta = priors.centre + 0.5 * priors.spread * self._rng.normal(size=len(priors.centre))
        self.theta[:N_ROUTES] = np.where(
            priors.spread[:N_ROUTES],
            self._rng.uniform(0.05, 0.5, N_ROUTES),
            priors.centre[:N_ROUTES],
        )
        self._steps = np.full(len(self.theta), 0.2)
        self.draw = empty_draw(days, history.links, N_ROUTES)
        add_up_doses(history.links, self.draw)
        self.tally = Tally(
            np.zeros((len(days.found), N_ROUTES + 2), np.int32),
            np.zeros(len(days.present), np.int32),
            np.zeros(len(tests.row)),
        )
        self.trace: list[np.ndarray] = []
        self._started = False

    def advance(self, sweeps: int, warming_up: bool) -> None:
        history, draw, theta = self._history, self.draw, self.theta
        days, tests, links = history.days, history.tests, history.links
        _seed(self._rng.integers(2**32))
        for _ in range(sweeps):
            draw.rate[:] = np.maximum(theta[:N_ROUTES], 0) * self._priors.unit
            on_hazard = effects(days.terms, theta, TERMS + days.terms.shape[1])
            np.exp(on_hazard, out=draw.susceptibility)
            attribute_all(days, links, draw)
            draw_carriage(
                days, tests, links, draw, theta, _NEVER_POSITIVE_SHARE if self._started else 1.0
            )
            self._started = True
            if not warming_up:
                self.trace.append(_keep(days, tests, draw, theta, self.tally))
            add_up_doses(links, draw)
            counts = count(days, tests, links, draw)
            update_parameters(theta, self._steps, warming_up, self._priors, days, draw, counts)


@kernel
def _seed(seed: int) -> None:
    """Each thread has its own generator."""
    np.random.seed(seed)


@kernel
def _keep(days: Days, tests: Tests, draw: Draw, theta: np.ndarray, tally: Tally) -> np.ndarray:
    kept, effect = np.zeros(N_ROUTES + 1 + len(theta)), effects(days.terms, theta, TERMS)
    for k in range(len(theta)):
        kept[N_ROUTES + 1 + k] = theta[k]
    for r in range(len(days.present)):
        if acquires(days, draw, r):
            kept[draw.route[r]] += 1
    for patient in range(len(days.found)):
        odds = theta[IMPORTATION] + effect[days.profile[days.first[patient]]]
        kept[N_ROUTES] += sigmoid(odds) / len(days.found)
        r = days.found[patient]
        if r < 0:
            continue
        origin = IMPORTED if draw.carrier[r] else FALSE
        while r > days.first[patient] and draw.carrier[r] and draw.carrier[r - 1]:
            r -= 1
        if draw.carrier[r] and days.away[r] == 0:
            origin = draw.route[r - 1]
            tally.acquired[r - 1] += 1
        tally.origin[patient, origin] += 1
    false = sigmoid(theta[FALSE_POSITIVES])
    for k in range(len(tests.row)):
        found = sensitivity(theta, tests.site[k])
        tally.positive[k] += false + draw.expected[tests.row[k]] * (found - false)
    return kept
