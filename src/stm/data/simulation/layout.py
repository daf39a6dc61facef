"""Wards, rooms, beds and staff, numbered across the hospital, and who nurses which bed."""

import itertools
import math

import numpy as np

from stm.data.simulation.hospital import Hospital


class Layout:
    def __init__(self, hospital: Hospital, rng: np.random.Generator) -> None:
        width = hospital.beds_per_ward
        sizes = enumerate(itertools.cycle(hospital.room_sizes))
        slots = (room for room, size in sizes for _ in range(size))
        room_in_ward = np.fromiter(slots, int, count=width)
        rooms_per_ward = int(room_in_ward[-1]) + 1
        self.beds = hospital.beds
        self.rooms = hospital.wards * rooms_per_ward
        self.ward_of_bed = np.arange(self.beds) // width
        self.ward_of_room = np.arange(self.rooms) // rooms_per_ward
        self.room_of_bed = np.tile(room_in_ward, hospital.wards) + self.ward_of_bed * rooms_per_ward
        self.room_size = np.bincount(self.room_of_bed)
        self.first_bed = np.cumsum(self.room_size) - self.room_size
        self.area = np.round(6 + self.room_size * rng.uniform(6, 10, self.rooms), 1)
        self._team = math.ceil(width / hospital.beds_per_staff)
        self.staff = self._team * hospital.wards
        # [day since the warm-up began, bed, contact]
        self.rota = self._draw_rota(hospital, rng)

    def beds_in(self, room: int) -> range:
        return range(self.first_bed[room], self.first_bed[room] + self.room_size[room])

    def _draw_rota(self, hospital: Hospital, rng: np.random.Generator) -> np.ndarray:
        """A bed keeps yesterday's staff, or gets one of its ward's team, or a floating one."""
        days = hospital.warm_up_days + hospital.days
        shape = (days, self.beds, hospital.contacts_per_day)
        drawn = rng.integers(self._team, size=shape, dtype=np.int32)
        drawn += (self.ward_of_bed * self._team)[:, None]
        floating = rng.random(shape, dtype=np.float32) < hospital.staff_floating
        drawn[floating] = rng.integers(self.staff, size=floating.sum())
        changes = rng.random(shape, dtype=np.float32) >= hospital.staff_continuity
        drawn_on = np.maximum.accumulate(changes * np.arange(days, dtype=np.int32)[:, None, None])
        return np.take_along_axis(drawn, drawn_on, axis=0)
