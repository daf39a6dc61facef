"""What really happened in a simulation. No model may see it."""

import math
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stm.data.simulation.names import FIRST_DAY, Names, columns, dates, words
from stm.data.simulation.patient import NEVER
from stm.data.simulation.screening import SUBJECTS
from stm.data.simulation.spread import PATHWAYS, Spread


class Truth:
    def __init__(self, spread: Spread, names: Names) -> None:
        self._spread, self._names = spread, names
        self._subjects = names.patients + names.beds + names.rooms

    @cached_property
    def transmissions(self) -> pd.DataFrame:
        """A row for each acquisition on the recorded days; carriage starts the day after `day`.

        `source_patient_id` is the carrier in the room or ward, or whoever last contaminated the
        bed, room or staff member. It is blank for the `background`, `sink` and `outbreak` routes.
        """
        events = columns(self._spread.events, 6)
        day, patient, pathway, source, bed, staff = events[:, events[0] >= 0]
        return pd.DataFrame(
            {
                "day": dates(day),
                "patient_id": words(self._names.patients, patient),
                "route": words(PATHWAYS, pathway),
                "source_patient_id": words(self._names.patients, source),
                "staff_id": words(self._names.staff, staff),
                **self._names.places(bed),
            }
        )

    @cached_property
    def carriage(self) -> pd.DataFrame:
        """A row for each episode in which a patient, bed or room was truly positive.

        It covers `start` up to `end`, which is blank if the episode outlasted the simulation.
        A day's state is the one that its routine swabs meet, after that day's cleaning.
        """
        entity, start, _, end = self._episodes[:, 1:]
        firsts = np.cumsum([len(self._names.patients), len(self._names.beds)])
        return pd.DataFrame(
            {
                "subject": words(SUBJECTS, np.digitize(entity, firsts)),
                "subject_id": words(self._subjects, entity),
                "start": dates(start),
                "end": dates(end),
            }
        )

    @cached_property
    def levels(self) -> pd.DataFrame:
        """A row for each `day` and `ward_id`: the factors on `transmission` and `importation`, and
        the rate that the `outbreak` adds."""
        hospital, levels = self._spread.census.hospital, self._spread.levels
        day, ward = np.indices((hospital.days, hospital.wards)).reshape(2, -1)
        values = {
            name: getattr(levels, name)[day + hospital.warm_up_days, ward]
            for name in ("transmission", "importation", "outbreak")
        }
        return pd.DataFrame(
            {"day": dates(day), "ward_id": words(self._names.wards, ward), **values}
        )

    def positive(self, subject_ids: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Whether each patient, bed or room (their ids never clash) was positive at its time."""
        return self._states(subject_ids, times)[1]

    def swab_chance(self, subject_ids: ArrayLike, times: ArrayLike) -> np.ndarray:
        """The true chance that a routine swab of each subject would be positive, at any site.

        It allows for the delay before shedding, each patient's load, and false positives.

        Args:
            subject_ids: Ids of patients, beds and rooms. Any other id counts as clear.
            times: A time for each. Only its day matters.

        Examples:
            >>> from stm.data.simulation import simulate
            >>> truth = simulate("unit", days=9, importation=1, risk_factor_effect=0).truth
            >>> truth.swab_chance(["P00020", "W01"], ["2024-01-02", "2024-01-02"]).round(3)
            array([0.85 , 0.005])
        """
        census, hospital = self._spread.census, self._spread.census.hospital
        any_test = 1 - math.prod(1 - each for each in hospital.patient_sensitivities)
        found = np.full(len(self._subjects), hospital.surface_sensitivity)
        found[: len(census.patients)] = [patient.detected(any_test) for patient in census.patients]
        entity, _, shedding = self._states(subject_ids, times)
        return np.where(shedding, found[entity], hospital.false_positives)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"transmissions": self.transmissions, "carriage": self.carriage}

    @cached_property
    def _episodes(self) -> np.ndarray:
        """Subject, start, start of shedding and end, in that order, after one that is nobody's."""
        spread = self._spread
        rows = [(p.number, *span) for p in spread.census.patients for span in p.episodes]
        dirty = np.pad((spread.history | spread.has_sink).T, ((0, 0), (1, 1)))
        surface, turns = np.nonzero(dirty[:, 1:] != dirty[:, :-1])
        surfaces = [len(self._names.patients) + surface[::2], turns[::2], turns[::2], turns[1::2]]
        episodes = np.hstack([columns([(-NEVER, 0, 0, 1), *rows], 4), surfaces])
        episodes[3, episodes[3] >= spread.census.hospital.days] = NEVER
        return episodes[:, episodes[3] > 0]

    def _states(self, subject_ids: ArrayLike, times: ArrayLike) -> tuple[np.ndarray, ...]:
        """Each subject's number, whether it is positive, and whether a swab could show that."""
        entity = pd.Index(self._subjects).get_indexer(pd.Index(subject_ids, dtype="str"))
        day = (np.asarray(times, "datetime64[D]") - FIRST_DAY.astype("datetime64[D]")).astype(int)
        owner, start, shedding, end = self._episodes
        latest = np.searchsorted(owner * NEVER + start, entity * NEVER + day, side="right") - 1
        positive = (owner[latest] == entity) & (start[latest] <= day) & (day < end[latest])
        return entity, positive, positive & (shedding[latest] <= day)
