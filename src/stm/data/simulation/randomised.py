"""Hospitals drawn from a wide family, for pretraining.

None has a sink, super-spreaders or a change of rates: those are kept for testing generality.
"""

import math
from typing import Any

import numpy as np

from stm.data.simulation.hospital import Hospital

Parameters = dict[str, Any]

_ROOM_PLANS = (
    (1,),
    (2,),
    (4,),
    (1, 2),
    (1, 1, 1, 2),
    (1, 1, 2, 2, 2),
    (1, 1, 2, 2, 4, 4),
    (1, 1, 3, 3),
    (1, 1, 6, 6),
    (2, 4, 8),
)
# Fewer swabs than this teach nothing for the cost of a hospital.
_LEAST_SWABS = 60


class _Draw:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def happens(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def scale(self, low: float, high: float) -> float:
        """Uniform on a logarithmic scale."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def sometimes(self, probability: float, low: float, high: float) -> float:
        return self.between(low, high) if self.happens(probability) else 0.0

    def among(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]


def random_hospital(rng: np.random.Generator) -> Hospital:
    """A small hospital, from a neonatal bay to a long-stay unit, with its own way of screening."""
    draw = _Draw(rng)
    while True:
        unit = _unit(draw)
        hospital = Hospital(
            **unit, **_organism(draw, unit), **_response(draw), **_screening(draw), **_records(draw)
        )
        if _expected_swabs(hospital) >= _LEAST_SWABS:
            return hospital


def _unit(draw: _Draw) -> Parameters:
    beds = draw.scale(60, 130) if draw.happens(0.06) else draw.scale(6, 60)
    wards = max(1, round(beds / draw.scale(10, 36)))
    beds_per_ward = round(beds / wards)
    stay_days = draw.scale(60, 600) if draw.happens(0.15) else draw.scale(3, 45)
    return {
        "days": round(draw.scale(60, 365)),
        # Without a warm-up, the records start as the organism first spreads.
        "warm_up_days": draw.among(0, 30, 30, 60),
        "wards": wards,
        "beds_per_ward": beds_per_ward,
        "room_sizes": (beds_per_ward,) if draw.happens(0.12) else draw.among(*_ROOM_PLANS),
        "beds_per_staff": draw.scale(1.5, 10),
        "contacts_per_day": draw.among(1, 1, 2, 3),
        "staff_continuity": draw.between(0, 0.9),
        "staff_floating": draw.sometimes(0.7, 0, 0.4),
        "occupancy": 1 - draw.scale(0.02, 0.5),
        "stay_days": stay_days,
        "stay_spread": draw.between(0.3, 1.2),
        "readmission": draw.sometimes(0.8, 0, 0.4),
        "transfer_rate": min(draw.sometimes(0.85, 0, 1.2) / stay_days, 0.12),
        "transfer_between_wards": draw.between(0.1, 0.8),
        "antibiotic_share": draw.between(0.05, 0.7),
        "antibiotic_effect": draw.scale(1, 4),
        "risk_factor_effect": draw.sometimes(0.7, 0, 1.6),
        "susceptibility_spread": draw.sometimes(0.8, 0, 1.3),
    }


def _organism(draw: _Draw, unit: Parameters) -> Parameters:
    carriage_days = draw.scale(15, 1500)
    importation = draw.scale(0.007, 0.06) if draw.happens(0.22) else draw.scale(0.06, 0.5)
    # About the new carriers that each carrier causes, so prevalence is not tied to length of stay.
    strength = draw.scale(0.25, 3)
    background = draw.scale(0.0001, 0.005) if draw.happens(0.7) else 0.0
    if draw.happens(0.08):
        strength = 0.0
    elif unit["stay_days"] < 25 and draw.happens(0.15):
        # As in a neonatal unit: most arrive clear, and many are colonised within days.
        strength, background = draw.scale(0.5, 5), draw.scale(0.01, 0.15)
        importation = draw.scale(0.005, 0.1)
    infectious_days = 1 / (1 / unit["stay_days"] + 1 / carriage_days)
    mix = draw.rng.dirichlet([1.0, 0.4, 0.5, 1.0])
    mix *= (draw.rng.random(len(mix)) < 0.8) | (mix == mix.max())
    roommate, bed, room, staff = strength / infectious_days * mix / mix.sum()
    return {
        "importation": importation,
        "carriage_days": carriage_days,
        "carriage_spread": draw.sometimes(0.8, 0, 1.5),
        "roommate_rate": roommate,
        "bed_rate": min(3 * bed, 0.4),
        "room_rate": room,
        "staff_rate": 0.8 * staff / unit["contacts_per_day"],
        "background_rate": background,
        "bed_shedding": draw.scale(0.03, 0.6),
        "room_shedding": draw.scale(0.02, 0.4),
        "staff_shedding": draw.between(0.15, 0.7),
        "surface_days": draw.scale(2, 45),
        "staff_days": draw.scale(1, 3),
        "cleaning_efficacy": draw.between(0.1, 0.98),
    }


def _response(draw: _Draw) -> Parameters:
    return {
        "isolation": draw.sometimes(0.5, 0.1, 0.95),
        "cohorting": draw.sometimes(0.35, 0.3, 1),
        "cohort_ward": draw.happens(0.3),
        "carrier_reswab": draw.among(1, 1, 1, draw.between(0.05, 0.8), draw.between(0.05, 0.8), 0),
        "contact_tracing": draw.sometimes(0.25, 0.3, 1),
    }


def _screening(draw: _Draw) -> Parameters:
    # A point-prevalence survey is a rare round of the whole hospital.
    survey = draw.happens(0.12)
    routine = draw.happens(0.93)
    surfaces = draw.happens(0.45)
    return {
        "sampling": 1 - draw.sometimes(0.25, 0, 0.7),
        "screen_every": draw.among(21, 28, 42, 60)
        if survey
        else draw.among(2, 3, 4, 7, 7, 7, 14, 14),
        "screen_by": "hospital" if survey else draw.among("ward", "ward", "hospital", "stay"),
        "screen_jitter": draw.among(0, 0, 1, 2, 5),
        "routine_swabs": draw.between(0.6, 1) if routine else 0.0,
        "admission_swabs": draw.sometimes(0.72, 0.5, 1),
        "transfer_swabs": draw.sometimes(0.25, 0.3, 1),
        "discharge_swabs": draw.sometimes(0.3, 0.3, 1),
        "suspicion_rate": draw.scale(0.002, 0.04) if not routine or draw.happens(0.3) else 0.0,
        "suspicion_ratio": draw.scale(1, 10),
        "bed_swabs": draw.sometimes(0.8 * surfaces, 0.05, 1),
        "room_swabs": draw.sometimes(0.8 * surfaces, 0.05, 1),
        "cleaning_swabs": draw.sometimes(0.5 * surfaces, 0.05, 0.8),
        "sites": draw.among(1, 1, 1, 2, 3),
        "sensitivity": 1 - draw.scale(0.02, 0.5),
        "surface_sensitivity": draw.between(0.25, 0.95),
        "false_positives": draw.scale(0.001, 0.04) if draw.happens(0.6) else 0.0,
        "result_days": draw.among(0, 1, 1, 2, 2, 2, 2, 3, 4, 6),
        "result_spread": draw.sometimes(0.5, 0.1, 2),
    }


def _records(draw: _Draw) -> Parameters:
    rooms, stays = draw.happens(0.78), draw.happens(0.88)
    return {
        "clock_times": draw.happens(0.3),
        "record_patient_swabs": draw.happens(0.95),
        "record_swab_places": draw.happens(0.5 if stays else 0.8),
        "record_rooms": rooms,
        "record_beds": draw.happens(0.7 if rooms else 0.3),
        "record_stays": stays,
        "record_contacts": draw.happens(0.3),
        "missing_stays": draw.sometimes(0.15, 0, 0.5),
        "stop_at_first_positive": draw.happens(0.1),
    }


def _expected_swabs(hospital: Hospital) -> float:
    """A rough count, which ignores results so that it cannot select for prevalence."""
    on_patients = (
        hospital.routine_swabs / hospital.screen_every
        + (hospital.admission_swabs + hospital.discharge_swabs) / hospital.stay_days
        + hospital.suspicion_rate
    )
    on_surfaces = (
        hospital.bed_swabs * hospital.record_beds
        + hospital.room_swabs * hospital.record_rooms / np.mean(hospital.room_sizes)
    ) / hospital.screen_every
    daily = on_patients * hospital.occupancy * hospital.record_patient_swabs + on_surfaces
    return float(daily * hospital.sampling * hospital.beds * hospital.days)
