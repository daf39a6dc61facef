import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import logit

from stm.data import Cohort
from stm.data.record.record import Record
from stm.data.schema import PLACE
from stm.settings import Target
from stm.transmission.posterior import parameters as at
from stm.transmission.posterior.chain import Chain
from stm.transmission.posterior.convergence import diagnose
from stm.transmission.posterior.history import History
from stm.transmission.posterior.links import PATHWAYS
from stm.transmission.posterior.sampler import priors_for, sample
from stm.transmission.rates import named, prior_table

START = pd.Timestamp("2024-03-01")
SURFACES = named(prior_table()[:, 0]) | {"bed_decay": 0.3, "bed_shedding": 0.5}
# C takes A's bed, beside B.
STAYS = {"A": (0, 2, "a"), "B": (0, 3, "b"), "C": (2, 4, "a")}
SWABS = [("A", 0, 1), ("B", 0, 0), ("B", 3, 1), ("C", 2, 0), ("C", 4, 1)]
IMPORTED, CLEARED, FOUND, FALSE = 0.3, 0.2, 0.7, 0.1


def history(stays, swabs, day):
    def date(number):
        return START + pd.Timedelta(days=number)

    swabs = pd.DataFrame(
        [(p, date(d), r) for p, d, r in swabs], columns=["patient_id", "sampled_at", "result"]
    )
    rows = [(p, date(first), date(last), "W", "1", bed) for p, (first, last, bed) in stays.items()]
    stays = pd.DataFrame(rows, columns=["patient_id", "start", "end", *PLACE])
    today = (date(day) - pd.Timestamp(0)).days
    return History(Record(Cohort(swabs, stays), Target(), today, True), today, SURFACES)


def exact(background, roommate, bed):
    """The chance of each patient's carriage on each morning, by summing over all histories."""
    cells = [(p, d) for p, (first, last, _) in STAYS.items() for d in range(first, last + 1)]
    states, weights = list(itertools.product([0, 1], repeat=len(cells))), []
    kept, unreached = np.exp(-0.3), np.exp(-0.8)
    for state in states:
        x, weight = dict(zip(cells, state, strict=True)), 1.0
        left = x["A", 0] * (1 - unreached) * kept + x["A", 1] * (
            1 - kept + (kept - unreached) * unreached
        )
        for patient, (first, last, _) in STAYS.items():
            weight *= IMPORTED if x[patient, first] else 1 - IMPORTED
            for day in range(first, last):
                mates = sum(
                    x[p, day] for p, (a, b, _) in STAYS.items() if p != patient and a <= day < b
                )
                dose = left * SURFACES["surviving_cleaning"] * kept ** (day - 1) * (patient == "C")
                gain = 1 - np.exp(-background - roommate * mates - bed * dose)
                chance = np.exp(-CLEARED) if x[patient, day] else gain
                weight *= chance if x[patient, day + 1] else 1 - chance
        for patient, day, positive in SWABS:
            chance = FOUND if x[patient, day] else FALSE
            weight *= chance if positive else 1 - chance
        weights.append(weight)
    return np.average(states, axis=0, weights=weights)


@pytest.mark.parametrize("rates", [(0.05, 0.8, 0.0), (0.02, 0.0, 4.0), (0.05, 0.5, 2.0)])
def test_the_draws_agree_with_enumeration(rates):
    tiny = history(STAYS, SWABS, 9)
    priors = priors_for(tiny)
    centre = np.zeros(len(priors.centre))
    centre[[PATHWAYS.index(name) for name in ("background", "roommate", "bed")]] = rates
    centre[at.CLEARANCE] = np.log(CLEARED)
    centre[[at.IMPORTATION, at.SENSITIVITY, at.FALSE_POSITIVES]] = logit([IMPORTED, FOUND, FALSE])
    fixed = priors._replace(centre=centre, spread=0 * centre, unit=np.ones(len(PATHWAYS)))
    chain, seen = Chain(tiny, fixed, np.random.SeedSequence(0)), []
    for _ in range(1500):
        chain.advance(6, warming_up=True)
        seen.append(chain.draw.carrier.copy())
    assert np.mean(seen, 0) == pytest.approx(exact(*rates), abs=0.04)


def test_with_single_swabs_the_posterior_is_that_of_a_grid():
    stays = {f"P{k}": (k, k + 1, "a") for k in range(201)}
    single = history(stays, [(f"P{k}", k, int(k % 5 == 1)) for k in range(201)], 210)
    priors = priors_for(single)
    priors.spread[[at.AT_START, at.FALSE_POSITIVES]] = 0
    draws = sample(single, 200, priors=priors).draws

    a, b = np.meshgrid(np.linspace(-5, 5, 300), np.linspace(-3, 6, 300))
    imported, found = 1 / (1 + np.exp(-a)), 1 / (1 + np.exp(-b))
    chance = imported * found + (1 - imported) * 0.003
    prior = np.exp(-0.5 * (((a - logit(0.12)) / 1.5) ** 2 + ((b - logit(0.8)) / 0.9) ** 2))
    weight = prior * chance**40 * (1 - chance) ** 161
    for name, values in {"importation": imported, "sensitivity": found}.items():
        mean = np.average(values, weights=weight)
        spread = np.average((values - mean) ** 2, weights=weight) ** 0.5
        assert draws[name].mean() == pytest.approx(mean, abs=spread / 4)
        assert draws[name].std() == pytest.approx(spread, rel=0.3)


def test_diagnostics_of_known_chains():
    noise = np.random.default_rng(0).normal(size=(2, 20_000))
    r_hat, effective = diagnose(lfilter([1], [1, -0.8], noise))
    assert r_hat < 1.01
    assert effective == pytest.approx(noise.size * 0.2 / 1.8, rel=0.15)
    assert diagnose(noise + np.array([[0], [1]]))[0] > 1.1
