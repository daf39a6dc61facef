"""What was known, day by day, about the people and surfaces around a subject."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stm.arrays import Floats, Ints, distinct, pick
from stm.data.cohort.time_rule import NEVER
from stm.data.record.as_of import AsOfIndex, stamp, unstamp
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record

RECENT_DAYS = 30
HALF_LIFE_DAYS = 14.0
STAFF_HALF_LIFE_DAYS = 2.0


class Surroundings:
    """A carrier is a patient whose last known result is positive.

    Patients with no known ward count as one ward of their own, with the code -1.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._census = census = {name: column.to_numpy() for name, column in record.census.items()}
        self._carrier = record.results.known(census["entity"], census["day"]).last_positive
        self._around = {}
        places, days, counts = [], [], []
        for level in ("ward", "room", "bed"):
            place = census[level]
            stamps, group = distinct(stamp(place, census["day"]))
            where, when = unstamp(stamps)
            count = np.c_[np.bincount(group), np.bincount(group, self._carrier)].astype(np.int64)
            self._around[level] = np.where(
                (place >= 0) | (level == "ward"), count.take(group, axis=0).T, 0
            )
            keep = (where >= 0) | (level == "ward")
            places.append(where[keep])
            days.append(when[keep])
            counts.append(count[keep])
        # The last row, which -1 finds, is that of an empty place.
        self._counts = np.concatenate([*counts, [[0, 0]]])
        self._places = AsOfIndex(np.concatenate(places), np.concatenate(days))

    def others(self, level: str, place: Ints, day: Ints, own_row: Ints) -> tuple[Floats, Floats]:
        """How many patients, and carriers, are in each place, apart from census row `own_row`."""
        today = self._places.on(place, day)
        patients, carriers = self._counts.take(today, axis=0).T
        there = pick(self._census[level], own_row, -2) == place
        known = np.where((place >= 0) | (level == "ward"), 0.0, np.nan)
        own_carriage = there & pick(self._carrier, own_row, False)
        return patients - there + known, carriers - own_carriage + known

    def carrier_days(self, place: Ints, day: Ints) -> Floats:
        """A decaying count of the days that carriers spent in each bed or room."""
        carried = self._places.decayed(self._counts[:-1, 1], place, day, HALF_LIFE_DAYS)
        return np.where(place >= 0, carried, np.nan)

    def exposure(self, entity: Ints, day: Ints) -> dict[str, Floats]:
        """Each patient's decaying count of days beside carriers, and in positive beds and rooms."""
        census, known = self._census, self._record.results.known
        patients, carriers = self._around["ward"]
        daily = {
            "roommate": np.maximum(self._around["room"][1] - self._carrier, 0),
            "ward": (carriers - self._carrier) / np.maximum(patients - 1, 1),
            "bed": known(census["bed"], census["day"]).last_positive,
            "room": known(census["room"], census["day"]).last_positive,
        }
        sums = AsOfIndex(census["entity"], census["day"]).decayed(
            np.column_stack(list(daily.values())), entity, day, HALF_LIFE_DAYS
        )
        return dict(zip(daily, sums.T, strict=True))

    def staff_exposure(self, staff: Ints, day: Ints) -> Floats:
        """A decaying count of each staff member's contacts with carriers."""
        return self._carrier_contacts(self._record.contacts["staff"].to_numpy(), staff, day)

    def exposure_through_staff(self, entity: Ints, day: Ints) -> Floats:
        """A decaying sum, over a patient's contacts, of the staff's exposure to other carriers."""
        patient, staff, known = (
            self._record.contacts[name].to_numpy() for name in ("entity", "staff", "known")
        )
        pair = distinct(patient * len(self._record.entities.kind) + staff)[1].astype(np.int64)
        own = self._carrier_contacts(pair, pair, known)
        others = np.maximum(self.staff_exposure(staff, known) - own, 0).round(9)
        return AsOfIndex(patient, known).decayed(others, entity, day, HALF_LIFE_DAYS)

    def _carrier_contacts(self, keys: Ints, key: Ints, day: Ints) -> Floats:
        """`keys` has an entry for each contact."""
        contacts = self._record.contacts
        known = contacts["known"].to_numpy()
        carrier = self._record.results.known(contacts["entity"].to_numpy(), known).last_positive
        met = AsOfIndex(keys[carrier], known[carrier])
        return met.decayed(np.ones(carrier.sum()), key, day, STAFF_HALF_LIFE_DAYS)

    def pressure(self, ward: Ints, day: Ints) -> Floats:
        """The share ever found positive, among the ward's patients of the past 30 days."""
        index, changes = self._recent_patients
        patients, positive = index.total(changes, ward, day).T
        return np.where(patients > 0, positive / np.maximum(patients, 1), np.nan)

    def positivity(self, ward: Ints, day: Ints) -> Floats:
        """The share positive among the ward's patient results reported in the past 30 days."""
        news = self._record.results.news
        news = news[self._record.entities.kind[news["entity"]] == PATIENT]
        index = AsOfIndex(news["ward"].to_numpy(), news["known"].to_numpy())
        counts = news[["tested", "positive"]].to_numpy(np.int64)
        tested, positive = index.total(counts, ward, day, RECENT_DAYS).T
        return np.where(tested > 0, np.minimum(positive / np.maximum(tested, 1), 1), np.nan)

    @cached_property
    def _recent_patients(self) -> tuple[AsOfIndex, NDArray[np.int64]]:
        """The days on which a patient, or a positive one, joins and leaves a ward's count."""
        order = np.lexsort((self._census["ward"], self._census["entity"]))
        patient, ward, day = (self._census[name][order] for name in ("entity", "ward", "day"))
        breaks = (np.diff(patient) != 0) | (np.diff(ward) != 0) | (np.diff(day) > RECENT_DAYS)
        first, last = np.r_[True, breaks][: len(day)], np.r_[breaks, True][: len(day)]
        joins, leaves = day[first], day[last] + RECENT_DAYS

        news = self._record.results.news
        found = np.full(len(self._record.entities.kind), NEVER)
        np.minimum.at(found, news["entity"][news["positive"]], news["known"][news["positive"]])
        turns = np.clip(found[patient[first]], joins, leaves)
        changes = np.repeat([[1, 0], [0, 1], [-1, -1]], len(joins), axis=0)
        return AsOfIndex(np.tile(ward[first], 3), np.r_[joins, turns, leaves]), changes
