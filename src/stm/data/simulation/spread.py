"""A day of transmission, over all beds at once."""

import math

import numpy as np

from stm.data.simulation.census import Census
from stm.data.simulation.layout import Layout
from stm.data.simulation.levels import Levels
from stm.data.simulation.patient import NOBODY

PATHWAYS = ("roommate", "ward", "background", "sink", "outbreak", "bed", "room", "staff")
_ROOMMATE, _WARD, _BACKGROUND, _SINK, _OUTBREAK, _BED, _ROOM, _STAFF = range(len(PATHWAYS))


class Spread:
    """Beds, rooms and staff are all vehicles, numbered in that order.

    A vehicle is either clean or holds the strain of the last patient who contaminated it.
    """

    def __init__(
        self, census: Census, layout: Layout, levels: Levels, rng: np.random.Generator
    ) -> None:
        hospital = census.hospital
        self.census, self.layout, self.levels, self.rng = census, layout, levels, rng
        surfaces = layout.beds + layout.rooms
        staff = hospital.contacts_per_day
        self.source = np.full(surfaces + layout.staff, NOBODY)
        self._dose = np.ones(len(self.source))
        self.has_sink = np.zeros(surfaces, bool)
        sinks = math.ceil(hospital.sink_share * layout.rooms)
        self.has_sink[layout.beds + rng.permutation(layout.rooms)[:sinks]] = True
        # [recorded day, surface]
        self.history = np.zeros((hospital.days, surfaces), bool)
        # (day, patient, pathway, source patient, bed, staff member)
        self.events: list[tuple[int, int, int, int, int, int]] = []
        # (room, day, number of cleaners)
        self.cleanings: list[tuple[int, int, int]] = []

        self._touched = np.zeros((layout.beds, 2 + staff), int)
        self._touched[:, 0] = np.arange(layout.beds)
        self._touched[:, 1] = layout.beds + layout.room_of_bed
        self._pick_up = np.array(
            [hospital.bed_shedding, hospital.room_shedding, *[hospital.staff_shedding] * staff]
        )
        self._rates = np.array(
            [hospital.bed_rate, hospital.room_rate, *[hospital.staff_rate] * staff]
        )
        self._die_off = np.repeat(
            [1 / hospital.surface_days, 1 / hospital.staff_days], [surfaces, layout.staff]
        )
        # Two patients in a large bay meet less than two who share a double room.
        neighbours = np.maximum(layout.room_size - 1, 1)[layout.room_of_bed]
        self._roommate_rate = hospital.roommate_rate / np.sqrt(neighbours)
        self._sink_rate = hospital.sink_rate * self.has_sink[self._touched[:, 1]]
        self._constant_rate = self._sink_rate + hospital.background_rate

    def contaminated(self, surface: int) -> bool:
        return bool(self.source[surface] != NOBODY or self.has_sink[surface])

    def clean(self, bed: int) -> None:
        """Clean a vacated bed and its room, which can be done fully only if the room is empty."""
        census, chance = self.census, self.census.chance
        room = int(self.layout.room_of_bed[bed])
        cleaners = 1 + int(3 * chance.random())
        efficacy = 1 - (1 - census.hospital.cleaning_efficacy) ** (cleaners / 2)
        self.cleanings.append((room, census.day, cleaners))
        if chance.random() < efficacy:
            self.source[bed] = NOBODY
        surface = self.layout.beds + room
        if self.source[surface] != NOBODY:
            in_use = any(census.in_bed(other) for other in self.layout.beds_in(room))
            if chance.random() < (efficacy / 2 if in_use else efficacy):
                self.source[surface] = NOBODY

    def transmit(self) -> None:
        census, rng, source, touched = self.census, self.rng, self.source, self._touched
        surfaces = len(self.has_sink)
        if census.day >= 0:
            self.history[census.day] = source[:surfaces] != NOBODY
        touched[:, 2:] = surfaces + self.layout.rota[census.elapsed]

        source[rng.random(len(source)) < self._die_off] = NOBODY
        # Isolation makes contamination rarer; a super-spreader makes it heavier.
        sheds = rng.random(touched.shape) < np.minimum(census.shedding, 1)[:, None] * self._pick_up
        beds, links = sheds.nonzero()
        vehicles = touched[beds, links]
        source[vehicles] = census.occupant[beds]
        self._dose[vehicles] = np.maximum(census.shedding[beds], 1)

        rooms, wards = self.layout.room_of_bed, self.layout.ward_of_bed
        direct = np.bincount(rooms, census.shedding)[rooms] * self._roommate_rate
        indirect = ((source != NOBODY) * self._dose)[touched] * self._rates
        ward_wide = self._ward_wide()
        rate = direct + ward_wide[wards] + self._constant_rate + indirect.sum(1)
        rate *= self.levels.transmission[census.elapsed][wards]
        if census.hospital.outbreak_rate:
            rate += self.levels.outbreak[census.elapsed][wards]
        colonised = rng.standard_exponential(len(rooms)) < rate * census.susceptibility
        # Every source is named before anyone becomes a carrier, so none is a case of the same day.
        cases = [
            self._attribute(bed, direct[bed], ward_wide[wards[bed]], indirect[bed])
            for bed in colonised.nonzero()[0].tolist()
        ]
        self.events += cases
        for _, patient, *_ in cases:
            census.colonise(census.patients[patient], census.day + 1, acquired=True)

    def _ward_wide(self) -> np.ndarray:
        """Each ward's rate, from the share of carriers among a patient's fellow patients."""
        census, hospital = self.census, self.census.hospital
        if not hospital.ward_rate:
            return np.zeros(hospital.wards)
        wards = self.layout.ward_of_bed
        others = np.maximum(np.bincount(wards, census.occupant != NOBODY) - 1, 1)
        return hospital.ward_rate * np.bincount(wards, census.shedding) / others

    def _attribute(
        self, bed: int, direct: float, ward_wide: float, indirect: np.ndarray
    ) -> tuple[int, int, int, int, int, int]:
        """Draw the cause of an acquisition, in proportion to its part of the hazard."""
        census, chance = self.census, self.census.chance
        ward, width = self.layout.ward_of_bed[bed], census.hospital.beds_per_ward
        constant = census.hospital.background_rate, self._sink_rate[bed]
        hazards = np.array([direct, ward_wide, *constant, 0, *indirect.tolist()])
        hazards *= self.levels.transmission[census.elapsed, ward]
        hazards[_OUTBREAK] = self.levels.outbreak[census.elapsed, ward]
        cause = chance.choices(range(len(hazards)), hazards.tolist())[0]
        source = staff = NOBODY
        if cause in (_ROOMMATE, _WARD):
            beds = self.layout.beds_in(self.layout.room_of_bed[bed])
            if cause == _WARD:
                beds = range(ward * width, (ward + 1) * width)
            shedding = census.shedding[beds.start : beds.stop].tolist()
            source = census.occupant[chance.choices(beds, shedding)[0]]
        elif cause >= _BED:
            vehicle = self._touched[bed, cause - _BED]
            source = self.source[vehicle]
            if cause >= _STAFF:
                staff = vehicle - len(self.has_sink)
        return census.day, census.occupant[bed], min(cause, _STAFF), source, bed, staff
