"""What really happened in a simulation. No model may see it."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stm.data.simulation.names import Names, columns, dates, words
from stm.data.simulation.patient import NEVER
from stm.data.simulation.screening import SUBJECTS
from stm.data.simulation.spread import PATHWAYS, Spread


class Truth:
    def __init__(self, spread: Spread, names: Names) -> None:
        self._spread, self._names = spread, names

    @cached_property
    def transmissions(self) -> pd.DataFrame:
        """A row for each acquisition on the recorded days; carriage starts the day after `day`.

        `source_patient_id` is the room-mate, or whoever last contaminated the bed, room or staff
        member. It is blank for the `background` and `sink` routes.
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
        spread, names = self._spread, self._names
        rows = [(p.number, *span) for p in spread.census.patients for span in p.episodes]
        patient, start, end = columns(rows, 3)
        dirty = np.pad((spread.history | spread.has_sink).T, ((0, 0), (1, 1)))
        surface, turns = np.nonzero(dirty[:, 1:] != dirty[:, :-1])
        entity = np.concat([patient, len(names.patients) + surface[::2]])
        start, end = np.concat([start, turns[::2]]), np.concat([end, turns[1::2]])
        kept = end > 0
        firsts = np.cumsum([len(names.patients), len(names.beds)])
        return pd.DataFrame(
            {
                "subject": words(SUBJECTS, np.searchsorted(firsts, entity[kept], side="right")),
                "subject_id": words(names.patients + names.beds + names.rooms, entity[kept]),
                "start": dates(start[kept]),
                "end": dates(np.where(end < spread.census.hospital.days, end, NEVER)[kept]),
            }
        )

    def positive(self, subject_ids: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Whether each patient, bed or room (their ids never clash) was positive at its time."""
        asked = pd.DataFrame({"subject_id": subject_ids, "time": times})
        pairs = asked.astype({"subject_id": "str", "time": "datetime64[us]"})
        pairs = pairs.assign(row=np.arange(len(asked))).merge(self.carriage, on="subject_id")
        within = (pairs["start"] <= pairs["time"]) & ~(pairs["end"] <= pairs["time"])
        return np.bincount(pairs["row"][within], minlength=len(asked)) > 0

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"transmissions": self.transmissions, "carriage": self.carriage}
