"""Who lies in which bed, and how infectious or susceptible each occupant is."""

from collections import defaultdict
from collections.abc import Callable
from random import Random

import numpy as np

from stm.data.simulation.hospital import Hospital
from stm.data.simulation.patient import NEVER, NOBODY, Patient, around_one, waiting_days

_COURSE_DAYS = 7
_LATENT_SPREAD = 0.5
# The share of a day's exposure, given and taken, in a stay of a few hours.
_BRIEF_EXPOSURE = 0.25

Event = Callable[[Patient], None]


class Census:
    """Day 0 is the first recorded day; the warm-up has negative days.

    `chance` drives the movements and the epidemic. What is off by default draws from `traits`.
    """

    def __init__(self, hospital: Hospital, chance: Random, traits: Random) -> None:
        self.hospital = hospital
        self.chance, self.traits = chance, traits
        self.day = -hospital.warm_up_days
        self.patients: list[Patient] = []
        self.occupant = np.full(hospital.beds, NOBODY)
        self.shedding = np.zeros(hospital.beds)
        self.susceptibility = np.zeros(hospital.beds)
        # [patient, admission, bed, brief, start, end]
        self.stays: list[list[int]] = []
        # (patient, day, on antibiotics)
        self.prescriptions: list[tuple[int, int, int]] = []
        self._stay_in: dict[int, list[int]] = {}
        self._calendar: dict[int, list[tuple[Event, Patient]]] = defaultdict(list)

    @property
    def elapsed(self) -> int:
        """Days since the warm-up began."""
        return self.day + self.hospital.warm_up_days

    def begin(self, day: int) -> None:
        self.day = day
        for event, patient in self._calendar.pop(day, ()):
            event(patient)

    def schedule(self, day: int, event: Event, patient: Patient) -> None:
        if day < self.hospital.days:
            self._calendar[day].append((event, patient))

    def in_bed(self, bed: int) -> Patient | None:
        number = self.occupant[bed]
        return None if number == NOBODY else self.patients[number]

    def sheds(self, patient: Patient) -> bool:
        return patient.sheds_from <= self.day < patient.clears

    def enter(self, patient: Patient, bed: int) -> None:
        patient.bed, patient.moved = bed, self.day
        self.occupant[bed] = patient.number
        self._stay_in[bed] = [
            patient.number,
            patient.admission,
            bed,
            patient.brief,
            self.day,
            NEVER,
        ]
        self.stays.append(self._stay_in[bed])
        self.refresh(patient)

    def leave(self, patient: Patient) -> None:
        bed, patient.bed = patient.bed, NOBODY
        self._stay_in.pop(bed)[-1] = self.day
        self.occupant[bed] = NOBODY
        self.shedding[bed] = self.susceptibility[bed] = 0

    def colonise(self, patient: Patient, start: int, acquired: bool = False) -> None:
        patient.acquired, latent_days = acquired, self.hospital.latent_days * acquired
        delay = round(latent_days * around_one(_LATENT_SPREAD, self.traits)) if latent_days else 0
        patient.sheds_from = start + delay if delay else self.day
        patient.clears = start + delay + waiting_days(patient.carriage_days, self.chance)
        patient.episodes.append((start, start + delay, patient.clears))
        if delay:
            self.schedule(patient.sheds_from, self.refresh, patient)
        self.schedule(patient.clears, self.refresh, patient)
        self.refresh(patient)

    def refresh(self, patient: Patient) -> None:
        """Bring the arrays that transmission reads up to date with one patient."""
        if patient.bed == NOBODY:
            return
        shedding = susceptibility = 0.0
        if self.sheds(patient):
            barrier = self.hospital.isolation if patient.known_carrier else 0
            shedding = patient.infectiousness * (1 - barrier)
            shedding *= self.hospital.acquired_infectiousness if patient.acquired else 1
        elif patient.clears <= self.day:
            boost = self.hospital.antibiotic_effect if patient.on_antibiotics else 1
            susceptibility = patient.susceptibility * boost
        present = _BRIEF_EXPOSURE if patient.brief else 1
        self.shedding[patient.bed] = shedding * present
        self.susceptibility[patient.bed] = susceptibility * present

    def prescribe(self, patient: Patient, antibiotics: bool) -> None:
        """Start or stop a course, and plan the next switch if it falls within this admission."""
        patient.on_antibiotics = antibiotics
        self.prescriptions.append((patient.number, self.day, antibiotics))
        self.refresh(patient)
        if share := self.hospital.antibiotic_share:
            mean = _COURSE_DAYS if antibiotics else _COURSE_DAYS * (1 - share) / share
            switch = self.day + waiting_days(mean, self.chance)
            if switch < patient.leaves:
                self.schedule(switch, self._switch, patient)

    def _switch(self, patient: Patient) -> None:
        self.prescribe(patient, not patient.on_antibiotics)
