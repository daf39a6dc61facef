"""One simulated patient: what is recorded on admission, and what stays hidden."""

import math
from dataclasses import dataclass, field
from random import Random

from stm.data.simulation.hospital import Hospital

NOBODY = -1
NEVER = 10**9
_CARE_HOME_SHARE = 0.2


@dataclass(slots=True, eq=False)
class Patient:
    number: int
    age: int
    female: bool
    weight: int
    comorbidities: int
    care_home: bool
    importation: float
    susceptibility: float
    infectiousness: float
    carriage_days: float
    # How heavily they shed when they carry, against the usual.
    load: float
    bed: int = NOBODY
    admission: int = NOBODY
    admitted: int = -NEVER
    moved: int = -NEVER
    leaves: int = -NEVER
    clears: int = -NEVER
    sheds_from: int = -NEVER
    acquired: bool = False
    brief: bool = False
    on_antibiotics: bool = False
    known_carrier: bool = False
    # (first day of carriage, first day of shedding, first day without either)
    episodes: list[tuple[int, int, int]] = field(default_factory=list)

    def detected(self, sensitivity: float) -> float:
        """The chance that a test finds them shedding. Twice the load is like two tries."""
        return 1 - (1 - sensitivity) ** self.load


def draw_patient(number: int, hospital: Hospital, chance: Random, traits: Random) -> Patient:
    """Care homes raise importation, and comorbidities susceptibility; the rest is noise."""
    effect = hospital.risk_factor_effect
    care_home = chance.random() < _CARE_HOME_SHARE
    comorbidities = int(5 * chance.random())
    risk_ratio = 3**effect
    community = hospital.importation / (1 + _CARE_HOME_SHARE * (risk_ratio - 1))
    frailty = math.exp(0.25 * effect * (comorbidities - 2))
    spreader = chance.random() < hospital.super_spreader_share
    proneness = around_one(hospital.proneness_spread, traits) if hospital.proneness_spread else 1.0
    load = around_one(hospital.shedding_spread, traits) if hospital.shedding_spread else 1.0
    return Patient(
        number=number,
        age=int(chance.triangular(18, 100, 76)),
        female=chance.random() < 0.5,
        weight=int(chance.triangular(42, 125, 70)),
        comorbidities=comorbidities,
        care_home=care_home,
        importation=proneness * community * (risk_ratio if care_home else 1),
        susceptibility=proneness * frailty * around_one(hospital.susceptibility_spread, chance),
        infectiousness=load * (hospital.super_spreader_factor if spreader else 1.0),
        carriage_days=hospital.carriage_days * around_one(hospital.carriage_spread, chance),
        load=load,
    )


def around_one(spread: float, chance: Random) -> float:
    """A log-normal factor whose mean is one."""
    return math.exp(chance.gauss(-spread * spread / 2, spread))


def waiting_days(mean: float, chance: Random) -> int:
    """A geometric wait of at least a day, with this mean."""
    if mean <= 1:
        return 1
    return 1 + int(min(chance.expovariate(-math.log1p(-1 / mean)), NEVER))
