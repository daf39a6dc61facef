"""The filter, against sums over every joint state of a tiny cohort, and against known truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from stm.data import Cohort, ReadOptions, build_task, simulate
from stm.data.features import Queries
from stm.data.targets.build import build_screening_task
from stm.settings import Settings
from stm.transmission import rates
from stm.transmission.beliefs import believe
from stm.transmission.chains import Chains

START, DAYS = pd.Timestamp("2024-01-01"), 16
CHANCES = {
    "importation": 0.15,
    "sensitivity": 0.8,
    "false_positives": 0.02,
    "surface_sensitivity": 0.6,
}
RATES = {"background": 0.004, "clearance": 0.02, "surface_background": 0.01, "bed_decay": 0.1}
SUBJECTS = ["a", "b", "c", "bed"]


def exact(swabs, roommate=0.0, ward=0.0, bed_shedding=0.0):
    """a and b share a room, and c is on their ward. a lies in the bed."""
    states = np.array(list(product((0, 1), repeat=4)))
    a, b, c, _ = states.T
    patients = [
        roommate * b + ward * (b + c) / 2,
        roommate * a + ward * (a + c) / 2,
        ward * (a + b) / 2,
    ]
    hazard = np.c_[
        RATES["background"] + np.transpose(patients), RATES["surface_background"] + bed_shedding * a
    ]
    gain = hazard / (1 + hazard)
    keep = np.c_[
        np.full((16, 3), np.exp(-RATES["clearance"])), gain[:, 3] + (1 - gain[:, 3]) * np.exp(-0.1)
    ]
    on = np.where(states, keep, gain)
    step = np.where(states[None], on[:, None], 1 - on[:, None]).prod(axis=2)
    first = np.array([0.15, 0.15, 0.15, 0.01 / 0.11])
    joint = np.where(states, first, 1 - first).prod(axis=1)
    for day in range(DAYS):
        for who, result in ((who, result) for who, when, result in swabs if when == day):
            chance = np.where(states[:, SUBJECTS.index(who)], 0.6 if who == "bed" else 0.8, 0.02)
            joint = joint * (chance if result else 1 - chance)
        joint = joint @ step
    return (joint @ states / joint.sum())[:3]


def believed(swabs, **routes):
    table = pd.DataFrame(
        {"sampled_at": START + pd.Timedelta(days=day), "result": result}
        | ({"ward_id": "W", "room_id": "1", "bed_id": "x"} if who == "bed" else {"patient_id": who})
        for who, day, result in swabs
    )
    stays = pd.DataFrame({"patient_id": list("abc"), "room_id": list("112"), "bed_id": list("xyz")})
    cohort = Cohort(
        table,
        stays.assign(ward_id="W", start=START, end=None),
        options=ReadOptions(result_delay_days=0),
    )
    day = START.value // 86_400_000_000_000 + DAYS
    task = build_screening_task(cohort, Settings(), day)
    priors = rates.prior_table()
    priors[:, 1] = 0
    known = {name: np.log((RATES | routes).get(name, 1e-9)) for name in rates.PRIORS}
    known |= {name: logit(chance) for name, chance in CHANCES.items()}
    priors[: len(known), 0] = [
        0 if name.endswith(("transmission", "_now")) else value for name, value in known.items()
    ]
    asked = task.rows[(task.rows["day"] == day) & (task.rows["subject"] == "patient")]
    return (
        believe(Chains(task.record), Queries(task.record, asked), priors)
        .answers["carrier"]
        .to_numpy()
    )


def random_swabs(seed, subjects):
    rng = np.random.default_rng(seed)
    swabs = {(subjects[rng.integers(len(subjects))], int(rng.integers(DAYS))) for _ in range(6)}
    return [(who, day, int(rng.random() < 0.4)) for who, day in sorted(swabs)]


@pytest.mark.parametrize("seed", range(5))
def test_with_no_route_open_the_beliefs_are_exact(seed):
    swabs = random_swabs(seed, "abc")
    np.testing.assert_allclose(believed(swabs), exact(swabs), atol=1e-5)


@pytest.mark.parametrize("routes", [{"roommate": 0.02}, {"ward": 0.03}, {"bed_shedding": 0.15}])
def test_with_routes_open_they_agree_with_enumeration(routes):
    cases = [
        random_swabs(seed, SUBJECTS if "bed_shedding" in routes else "abc") for seed in range(12)
    ]
    errors = np.abs([believed(swabs, **routes) - exact(swabs, **routes) for swabs in cases])
    unlinked = np.abs([exact(swabs) - exact(swabs, **routes) for swabs in cases])
    assert errors.max() < 0.06 and errors.mean() < unlinked.mean() / 2


def test_a_new_case_points_to_a_room_mate_who_was_never_swabbed():
    swabs = [("b", 0, 0), ("b", 1, 0), ("b", 13, 1), ("b", 14, 1), ("c", 0, 0)]
    found, truth = believed(swabs, roommate=0.02), exact(swabs, roommate=0.02)
    assert truth[0] > 0.3 and found[0] == pytest.approx(truth[0], abs=0.04)


def test_it_learns_a_hospitals_rates():
    hospital = {
        "wards": 5,
        "days": 365,
        "importation": 0.25,
        "carriage_days": 30,
        "sensitivity": 0.9,
    }
    task = build_task(
        simulate("unit", 3, only_route="roommate", risk_factor_effect=0, **hospital).cohort
    )
    theta = believe(Chains(task.record), Queries(task.record, task.rows)).theta[-1]
    assert expit(theta[rates.IMPORTATION]) == pytest.approx(0.25, abs=0.05)
    assert np.exp(theta[rates.CLEARANCE]) == pytest.approx(1 / 30, rel=0.35)
    hazards = dict(zip(rates.ROUTES, np.exp(theta[:6] + theta[rates.TRANSMISSION]), strict=True))
    assert hazards["roommate"] == pytest.approx(0.05 * 1.3, rel=0.45)
    assert hazards["roommate"] > 3 * hazards["ward"]
