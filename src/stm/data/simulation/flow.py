"""Discharges, transfers and admissions, and what follows a first positive result."""

import math

import numpy as np

from stm.data.simulation.patient import NOBODY, Patient, around_one, draw_patient, waiting_days
from stm.data.simulation.screening import ADMISSION, CONTACT, DISCHARGE, TRANSFER, Screening

# Readmissions come from recent discharges, this many for each bed.
_RECENT_PER_BED = 8


class Flow:
    def __init__(self, screening: Screening) -> None:
        self.screening, self.census, self.layout = screening, screening.census, screening.layout
        self.hospital, self.chance = screening.hospital, self.census.chance
        self._admissions = 0
        self._at_home: list[Patient] = []
        self._to_transfer: list[Patient] = []
        self._importation = screening.spread.levels.importation
        brief = self.hospital.brief_stays
        taken_days = self.hospital.stay_days * (1 - brief) + brief
        empty_days = taken_days * (1 / self.hospital.occupancy - 1)
        self._refill = 1 / (1 + empty_days)

    def open(self) -> None:
        """Fill the beds with patients who are part of the way through their stays."""
        hospital, chance = self.hospital, self.chance
        for bed in range(hospital.beds):
            if chance.random() < hospital.occupancy:
                # A stay that is under way on a given day is more likely to be a long one.
                length_bias = math.exp(hospital.stay_spread**2)
                self._admit(bed, hospital.stay_days * length_bias * chance.random())

    def move(self) -> None:
        """The day's movements, once its discharges have freed their beds."""
        carriers = [patient for patient in self.screening.new_carriers() if patient.bed != NOBODY]
        contacts = {mate.number: mate for carrier in carriers for mate in self._roommates(carrier)}
        for carrier in carriers:
            if self.hospital.cohorting and self.chance.random() < self.hospital.cohorting:
                self._cohort(carrier)
        while self._to_transfer:
            self._transfer(self._to_transfer.pop())
        for bed in (self.census.occupant == NOBODY).nonzero()[0].tolist():
            if self.chance.random() < self._refill:
                self._admit(bed, self.hospital.stay_days)
        for contact in contacts.values():
            self.screening.swab_patient(contact, CONTACT, self.hospital.contact_tracing)

    def _admit(self, bed: int, mean_stay: float) -> None:
        census, hospital, chance = self.census, self.hospital, self.chance
        patient = self._returning()
        if patient is None:
            patient = draw_patient(len(census.patients), hospital, chance, census.traits)
            census.patients.append(patient)
            level = self._importation[census.elapsed, bed // hospital.beds_per_ward]
            if chance.random() < patient.importation * level:
                census.colonise(patient, census.day)
        self._admissions += 1
        patient.admission, patient.admitted = self._admissions, census.day
        length = mean_stay * around_one(hospital.stay_spread, chance)
        # A brief stay ends in the evening, and its bed is cleaned with the next morning's.
        patient.brief = census.traits.random() < hospital.brief_stays
        patient.leaves = census.day + (1 if patient.brief else max(1, round(length)))
        census.enter(patient, bed)
        census.schedule(patient.leaves, self._discharge, patient)
        census.prescribe(patient, chance.random() < hospital.antibiotic_share)
        self._plan_transfer(patient)
        self.screening.swab_patient(patient, ADMISSION, hospital.admission_swabs)

    def _returning(self) -> Patient | None:
        if not self._at_home or self.chance.random() >= self.hospital.readmission:
            return None
        recent = min(len(self._at_home), _RECENT_PER_BED * self.hospital.beds)
        position = -1 - self.chance.randrange(recent)
        if self._at_home[position].leaves == self.census.day:
            return None
        return self._at_home.pop(position)

    def _discharge(self, patient: Patient) -> None:
        bed = patient.bed
        if not patient.brief:
            self.screening.swab_patient(patient, DISCHARGE, self.hospital.discharge_swabs)
        self.census.leave(patient)
        self.screening.clean(bed, DISCHARGE)
        self._at_home.append(patient)

    def _plan_transfer(self, patient: Patient) -> None:
        if rate := self.hospital.transfer_rate:
            day = self.census.day + waiting_days(1 / rate, self.chance)
            if day < patient.leaves:
                self.census.schedule(day, self._to_transfer.append, patient)

    def _transfer(self, patient: Patient) -> None:
        self._plan_transfer(patient)
        ward, room = self.layout.ward_of_bed, self.layout.room_of_bed
        free = np.flatnonzero((self.census.occupant == NOBODY) & (room != room[patient.bed]))
        if self.hospital.wards > 1:
            away = self.chance.random() < self.hospital.transfer_between_wards
            free = free[(ward[free] != ward[patient.bed]) == away]
        if len(free) and patient.moved < self.census.day:
            self._relocate({patient: int(free[self.chance.randrange(len(free))])})

    def _cohort(self, carrier: Patient) -> None:
        """Gather carriers in the first rooms of their ward, or of the hospital, by swapping beds.

        Where those are single rooms, this is isolation.
        """
        census, rooms = self.census, self.layout.room_of_bed
        if carrier.moved == census.day:
            return
        in_ward = carrier.bed % self.hospital.beds_per_ward
        for bed in range(0 if self.hospital.cohort_ward else carrier.bed - in_ward, carrier.bed):
            other = census.in_bed(bed)
            if rooms[bed] == rooms[carrier.bed]:
                return
            if other is None:
                return self._relocate({carrier: bed})
            if not other.known_carrier and other.moved < census.day:
                return self._relocate({carrier: bed, other: carrier.bed})

    def _relocate(self, moves: dict[Patient, int]) -> None:
        for patient in moves:
            vacated = patient.bed
            self.census.leave(patient)
            self.screening.clean(vacated, TRANSFER)
        for patient, bed in moves.items():
            self.census.enter(patient, bed)
            self.screening.swab_patient(patient, TRANSFER, self.hospital.transfer_swabs)

    def _roommates(self, patient: Patient) -> list[Patient]:
        beds = self.layout.beds_in(self.layout.room_of_bed[patient.bed])
        return [mate for bed in beds if (mate := self.census.in_bed(bed)) and mate is not patient]
