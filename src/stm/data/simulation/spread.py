"""A day of transmission, over all beds at once."""

import math

import numpy as np

from stm.data.simulation.census import Census
from stm.data.simulation.layout import Layout
from stm.data.simulation.patient import NOBODY

PATHWAYS = ("roommate", "background", "sink", "bed", "room", "staff")
_ROOMMATE, _BACKGROUND, _SINK, _BED, _ROOM, _STAFF = range(len(PATHWAYS))


class Spread:
    """Beds, rooms and staff are all vehicles, numbered in that order.

    A vehicle is either clean or holds the strain of the last patient who contaminated it.
    """

    def __init__(self, census: Census, layout: Layout, rng: np.random.Generator) -> None:
        hospital = census.hospital
        self.census, self.layout, self.rng = census, layout, rng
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
        touched[:, 2:] = surfaces + self.layout.rota[census.day + census.hospital.warm_up_days]

        source[rng.random(len(source)) < self._die_off] = NOBODY
        # Isolation makes contamination rarer; a super-spreader makes it heavier.
        sheds = rng.random(touched.shape) < np.minimum(census.shedding, 1)[:, None] * self._pick_up
        beds, links = sheds.nonzero()
        vehicles = touched[beds, links]
        source[vehicles] = census.occupant[beds]
        self._dose[vehicles] = np.maximum(census.shedding[beds], 1)

        rooms = self.layout.room_of_bed
        direct = np.bincount(rooms, census.shedding)[rooms] * self._roommate_rate
        indirect = (source[touched] != NOBODY) * self._dose[touched] * self._rates
        hazard = (direct + self._constant_rate + indirect.sum(1)) * census.susceptibility
        colonised = (rng.standard_exponential(len(rooms)) < hazard * census.change).nonzero()[0]
        # Every source is named before anyone becomes a carrier, so none is a case of the same day.
        cases = [self._attribute(bed, direct[bed], indirect[bed]) for bed in colonised.tolist()]
        self.events += cases
        for _, patient, *_ in cases:
            census.colonise(census.patients[patient], census.day + 1)

    def _attribute(
        self, bed: int, direct: float, indirect: np.ndarray
    ) -> tuple[int, int, int, int, int, int]:
        """Draw the cause of an acquisition, in proportion to its part of the hazard."""
        census, chance = self.census, self.census.chance
        hazards = [direct, census.hospital.background_rate, self._sink_rate[bed], *indirect]
        cause = chance.choices(range(len(hazards)), hazards)[0]
        source = staff = NOBODY
        if cause == _ROOMMATE:
            beds = self.layout.beds_in(self.layout.room_of_bed[bed])
            source = census.occupant[chance.choices(beds, census.shedding[beds].tolist())[0]]
        elif cause >= _BED:
            vehicle = self._touched[bed, cause - _BED]
            source = self.source[vehicle]
            if cause >= _STAFF:
                staff = vehicle - len(self.has_sink)
        return census.day, census.occupant[bed], min(cause, _STAFF), source, bed, staff
