"""Hospitals drawn from a wide family, for pretraining.

None has a sink, super-spreaders, a one-off change of rates or an outbreak: those are kept for
testing generality.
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
_FOR_GOOD = 1e6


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
    """A small hospital with its own way of screening, or now and then a closed community."""
    draw = _Draw(rng)
    while True:
        closed = draw.happens(0.2)
        unit = _unit(draw) | (_closed_groups(draw) if closed else _response(draw))
        screening = _screening(draw)
        if closed:
            screening |= _visits(draw)
        if draw.happens(0.35 if unit["stay_days"] > 60 else 0.02):
            screening |= _sparse(draw)
        organism = _organism(draw, unit, closed)
        hospital = Hospital(**unit | organism | _variation(draw) | screening | _records(draw))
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
        "brief_stays": draw.sometimes(0.25 * (stay_days < 14), 0.05, 0.6),
        "readmission": draw.sometimes(0.8, 0, 0.4),
        "transfer_rate": min(draw.sometimes(0.85, 0, 1.2) / stay_days, 0.12),
        "transfer_between_wards": draw.between(0.1, 0.8),
        "antibiotic_share": draw.between(0.05, 0.7),
        "antibiotic_effect": draw.scale(1, 4),
        "risk_factor_effect": draw.sometimes(0.7, 0, 1.6),
        "susceptibility_spread": draw.sometimes(0.8, 0, 1.3),
        "proneness_spread": draw.sometimes(0.35, 0.2, 1.3),
        "shedding_spread": draw.sometimes(0.35, 0.2, 1),
    }


def _closed_groups(draw: _Draw) -> Parameters:
    """Households, pens or day-care rooms, as the rooms of a few sites. Few leave, or nobody."""
    group, wards = draw.scale(2, 16), draw.among(1, 1, 2, 4)
    sizes = np.maximum(1, np.round(group * draw.rng.uniform(0.6, 1.4, draw.among(1, 5))))
    return {
        "wards": wards,
        "beds_per_ward": round(max(draw.scale(24, 240) / wards, group)),
        "room_sizes": tuple(sizes.astype(int)),
        "contacts_per_day": 1,
        "occupancy": draw.between(0.85, 1),
        "stay_days": _FOR_GOOD if draw.happens(0.6) else draw.scale(300, 3000),
        "brief_stays": 0.0,
        "transfer_rate": draw.sometimes(0.2, 0, 0.003),
        "antibiotic_share": draw.sometimes(0.4, 0, 0.1),
    }


def _organism(draw: _Draw, unit: Parameters, closed: bool) -> Parameters:
    passing = draw.happens(0.4 if closed else 0.08)
    carriage_days = draw.scale(4, 15) if passing else draw.scale(15, 400 if closed else 1500)
    importation = draw.scale(0.007, 0.06) if draw.happens(0.22) else draw.scale(0.06, 0.5)
    # About the new carriers that each carrier causes, so prevalence is not tied to length of stay.
    strength = draw.scale(0.25, 3)
    background = draw.scale(0.0001, 0.005) if draw.happens(0.7) else 0.0
    if closed or passing:
        # Admissions cannot keep it going, so people catch it elsewhere, as others did before.
        background = importation / carriage_days * draw.scale(0.2, 1.5)
        strength = draw.scale(0.15, 1.5)
    if draw.happens(0.08):
        strength = 0.0
    elif unit["stay_days"] < 25 and draw.happens(0.15):
        # As in a neonatal unit: most arrive clear, and many are colonised within days.
        strength, background = draw.scale(0.5, 5), draw.scale(0.01, 0.15)
        importation = draw.scale(0.005, 0.1)
    infectious_days = 1 / (1 / unit["stay_days"] + 1 / carriage_days)
    mix = draw.rng.dirichlet([1.0, 0.4, 0.5, 1.0, 1.0])
    mix *= (draw.rng.random(len(mix)) < 0.8) | (mix == mix.max())
    roommate, bed, room, staff, ward = strength / infectious_days * mix / mix.sum()
    return {
        "importation": importation,
        "carriage_days": carriage_days,
        "carriage_spread": draw.sometimes(0.8, 0, 1.5),
        "latent_days": draw.sometimes(0.35, 0.5, min(7, carriage_days / 2)),
        "roommate_rate": roommate,
        "bed_rate": min(3 * bed, 0.4),
        "room_rate": room,
        "staff_rate": 0.8 * staff / unit["contacts_per_day"],
        "ward_rate": ward,
        "background_rate": background,
        "bed_shedding": draw.scale(0.03, 0.6),
        "room_shedding": draw.scale(0.02, 0.4),
        "staff_shedding": draw.between(0.15, 0.7),
        "surface_days": draw.scale(2, 45),
        "staff_days": draw.scale(1, 3),
        "cleaning_efficacy": draw.between(0.1, 0.98),
    }


def _variation(draw: _Draw) -> Parameters:
    drifts, spells = draw.happens(0.4), draw.happens(0.3)
    return {
        "hospital_drift": draw.sometimes(0.7 * drifts, 0.2, 1.2),
        "ward_drift": draw.sometimes(0.5 * drifts, 0.2, 1),
        "importation_drift": draw.sometimes(0.6 * drifts, 0.2, 1),
        "drift_days": draw.scale(14, 120),
        "spells_by": draw.among("hospital", "ward"),
        "spell_days": draw.scale(14, 70),
        "quiet_share": draw.sometimes(0.8 * spells, 0.2, 0.6),
        "quiet_factor": draw.scale(0.005, 0.2),
        "surge_share": draw.sometimes(0.8 * spells, 0.1, 0.4),
        "surge_factor": draw.scale(2, 10),
        "spell_importation": draw.sometimes(0.5, 0.3, 1),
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
    best_site = draw.between(0.4, 0.95)
    sites = [best_site, *best_site * draw.rng.uniform(0.2, 1, draw.among(1, 1, 2))]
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
        "site_sensitivities": draw.rng.permutation(sites) if draw.happens(0.2) else (),
        "surface_sensitivity": draw.between(0.25, 0.95),
        "false_positives": draw.scale(0.001, 0.04) if draw.happens(0.6) else 0.0,
        "result_days": draw.among(0, 1, 1, 2, 2, 2, 2, 3, 4, 6),
        "result_spread": draw.sometimes(0.5, 0.1, 2),
    }


def _visits(draw: _Draw) -> Parameters:
    """A closed group is studied by rounds alone, for a season or two."""
    return {
        "days": round(draw.scale(60, 240)),
        "screen_every": draw.among(3, 4, 7, 7, 14, 14, 28),
        "screen_by": draw.among("room", "ward", "hospital"),
        "routine_swabs": draw.between(0.5, 1),
        "suspicion_rate": 0.0,
    }


def _sparse(draw: _Draw) -> Parameters:
    """A few samples from each person, months apart."""
    every = round(draw.scale(30, 180))
    return {
        "days": min(every * draw.among(3, 4, 5, 6), 540),
        "screen_every": every,
        "screen_by": draw.among("room", "room", "ward", "hospital"),
        "screen_jitter": round(draw.sometimes(0.7, 0, every / 2)),
        "routine_swabs": draw.between(0.6, 1),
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
