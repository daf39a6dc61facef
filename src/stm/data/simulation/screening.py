"""Who and what is swabbed, and what the laboratory reports."""

from collections.abc import Iterator
from random import Random

import numpy as np

from stm.data.simulation.patient import NOBODY, Patient
from stm.data.simulation.spread import Spread

SUBJECTS = ("patient", "bed", "room")
CONDITIONS = ("routine", "admission", "transfer", "discharge", "suspicion", "contact")
CLEANINGS = ("before", "after")
PATIENT, BED, ROOM = range(len(SUBJECTS))
ROUTINE, ADMISSION, TRANSFER, DISCHARGE, SUSPICION, CONTACT = range(len(CONDITIONS))
BEFORE, AFTER, UNCLEANED = 0, 1, -1


class Screening:
    """It has its own random numbers, so swabbing more or less leaves the epidemic as it was."""

    def __init__(self, spread: Spread, rng: np.random.Generator) -> None:
        self.spread, self.census, self.layout = spread, spread.census, spread.layout
        self.hospital, self.rng = self.census.hospital, rng
        self.chance = Random(int(rng.integers(2**63)))
        # (day, subject, patient, bed, condition, cleaning, positive); a room by one of its beds.
        # `positive` has a bit for each test.
        self.swabs: list[tuple[int, int, int, int, int, int, int]] = []
        self.reported: list[int] = []
        self._tests = list(enumerate(self.hospital.patient_sensitivities))
        self._false_positive = 1 - (1 - self.hospital.false_positives) ** (1 / len(self._tests))
        self._positives: dict[int, list[Patient]] = {}
        self._rounds: dict[int, list[range]] = {}
        self._surfaces_today: set[tuple[int, int, int]] = set()
        for day, beds in self._plan_rounds():
            self._rounds.setdefault(day, []).append(beds)

    def new_carriers(self) -> Iterator[Patient]:
        """Patients whose first positive result was reported yesterday."""
        for patient in self._positives.pop(self.census.day - 1, ()):
            if not patient.known_carrier:
                patient.known_carrier = True
                self.census.refresh(patient)
                yield patient

    def swab_patient(self, patient: Patient | None, condition: int, share: float) -> None:
        if patient is None:
            return
        hospital = self.hospital
        if self._takes(share * (hospital.carrier_reswab if patient.known_carrier else 1)):
            positive = self._test(patient)
            self._send(PATIENT, patient.number, patient.bed, condition, UNCLEANED, positive)
            if positive:
                self._positives.setdefault(self.reported[-1], []).append(patient)

    def clean(self, bed: int, condition: int) -> None:
        """Have a vacated bed cleaned, with swabs before and after if the cleaning is audited."""
        audited = self._takes(self.hospital.cleaning_swabs)
        if audited:
            self._audit(bed, condition, BEFORE)
        self.spread.clean(bed)
        if audited:
            self._audit(bed, condition, AFTER)

    def do_rounds(self) -> None:
        """Today's routine swabs, and those taken on suspicion."""
        census, hospital = self.census, self.hospital
        for beds in self._rounds.pop(census.day, ()):
            self._screen(beds)
        if hospital.screen_by == "stay":
            for number in census.occupant[census.occupant != NOBODY].tolist():
                patient = census.patients[number]
                days = census.day - patient.admitted
                if days and days % hospital.screen_every == 0:
                    self.swab_patient(patient, ROUTINE, hospital.routine_swabs)
        if hospital.suspicion_rate:
            ratio = np.where(census.susceptibility > 0, 1, hospital.suspicion_ratio)
            suspected = self.rng.random(len(ratio)) < hospital.suspicion_rate * ratio
            for bed in suspected.nonzero()[0].tolist():
                self.swab_patient(census.in_bed(bed), SUSPICION, 1)
        self._surfaces_today.clear()

    def _takes(self, share: float) -> bool:
        if not share or self.census.day < 0:
            return False
        return self.chance.random() < share * self.hospital.sampling

    def _plan_rounds(self) -> Iterator[tuple[int, range]]:
        hospital, rng = self.hospital, self.rng
        every, width = hospital.screen_every, hospital.beds_per_ward
        if hospital.screen_by == "room":
            places = [self.layout.beds_in(room) for room in range(self.layout.rooms)]
        else:
            places = [range(bed, bed + width) for bed in range(0, hospital.beds, width)]
        planned = np.arange(0, hospital.days, every)
        calendars = 1 if hospital.screen_by == "hospital" else len(places)
        first = rng.integers(min(every, hospital.days), size=(calendars, 1))
        lateness = min(hospital.screen_jitter, every - 1)
        days = planned + first + rng.integers(lateness + 1, size=(calendars, len(planned)))
        for number, beds in enumerate(places):
            yield from ((day, beds) for day in days[number % calendars].tolist())

    def _screen(self, beds: range) -> None:
        census, hospital, layout = self.census, self.hospital, self.layout
        for bed in beds:
            patient = census.in_bed(bed)
            if hospital.screen_by != "stay" and patient and patient.admitted < census.day:
                self.swab_patient(patient, ROUTINE, hospital.routine_swabs)
            if self._takes(hospital.bed_swabs):
                self._swab_surface(BED, bed, ROUTINE, UNCLEANED)
            if bed == layout.first_bed[layout.room_of_bed[bed]] and self._takes(
                hospital.room_swabs
            ):
                self._swab_surface(ROOM, bed, ROUTINE, UNCLEANED)

    def _audit(self, bed: int, condition: int, cleaning: int) -> None:
        self._swab_surface(BED, bed, condition, cleaning)
        self._swab_surface(ROOM, bed, condition, cleaning)

    def _swab_surface(self, subject: int, bed: int, condition: int, cleaning: int) -> None:
        surface = bed if subject == BED else self.layout.beds + int(self.layout.room_of_bed[bed])
        # A second audit of one room on one day would join the first one's target, and double
        # its chance of being positive.
        if (surface, condition, cleaning) not in self._surfaces_today:
            self._surfaces_today.add((surface, condition, cleaning))
            hospital, dirty = self.hospital, self.spread.contaminated(surface)
            reads = hospital.surface_sensitivity if dirty else hospital.false_positives
            positive = self.chance.random() < reads
            self._send(subject, NOBODY, bed, condition, cleaning, positive)

    def _test(self, patient: Patient) -> int:
        sheds, positive = self.census.sheds(patient), 0
        for test, sensitivity in self._tests:
            reads = patient.detected(sensitivity) if sheds else self._false_positive
            positive |= (self.chance.random() < reads) << test
        return positive

    def _send(
        self, subject: int, patient: int, bed: int, condition: int, cleaning: int, positive: int
    ) -> None:
        day, hospital = self.census.day, self.hospital
        self.swabs.append((day, subject, patient, bed, condition, cleaning, positive))
        late = int(0.5 + hospital.result_spread * self.chance.expovariate(1))
        self.reported.append(day + hospital.result_days + late)
