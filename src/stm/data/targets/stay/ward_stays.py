"""Stays in one ward, and the cultures and contacts that fall in them."""

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import DAY, NEVER, microseconds
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record
from stm.errors import InputError

ADMISSION_DAYS = 2
"""A culture outside any stay belongs to the patient's next one if that starts this soon."""
OPEN = NEVER * DAY


class WardStays:
    """A row that goes on in the same ward and admission continues a stay. Without `join`, only a
    move to another room or bed does.

    Stays with no ward are all in one unnamed ward, -1.

    Attributes:
        table: by patient and start: `entity`, `ward`, `start`, `end` (microseconds), `first` (its
            first row in `record.stays`), `previous` (the stay before it in the admission, or -1),
            and the admission's `admitted` and `discharged` times.
    """

    def __init__(self, record: Record, join: bool) -> None:
        if record.stays.empty:
            raise InputError(
                "target.unit=stay needs a 'stays' table, and this cohort has none.\n"
                "Add one, or use target.unit=swab with a model other than a GCN."
            )
        self._record = record
        rows = record.stays.sort_values("rank").rename_axis("first").reset_index()
        now = {name: column.to_numpy()[1:] for name, column in rows.items()}
        before = {name: column.to_numpy()[:-1] for name, column in rows.items()}
        same = {name: now[name] == before[name] for name in now}
        moved = join | ~(same["room"] & same["bed"])
        moved &= (now["start"] <= before["end"]) & same["admissions"]
        starts = ~np.r_[False, same["entity"] & same["ward"] & (moved | same["start"])]
        self._of_row = (np.cumsum(starts) - 1)[record.stays["rank"].to_numpy()]

        table = rows[starts].reset_index(drop=True)
        table["end"] = np.maximum.reduceat(rows["end"].to_numpy(), np.flatnonzero(starts))
        admission = table.groupby(["entity", "admissions"])
        self.table = table[["entity", "ward", "start", "end", "first"]].assign(
            previous=np.where(admission.cumcount() > 0, table.index - 1, -1),
            admitted=admission["start"].transform("first"),
            discharged=admission["end"].transform("max"),
        )

    def row_on(self, stay: Ints, day: Ints) -> Ints:
        """The row of `record.stays`, and so the room and bed, that a stay reached by a day."""
        rows = self._record.stays.sort_values("rank")
        moves = AsOfIndex(self._of_row[rows.index], -(-rows["start"].to_numpy() // DAY))
        reached = pick(rows.index.to_numpy(), moves.latest(stay, day), -1)
        return np.where(reached >= 0, reached, self.table["first"].to_numpy()[stay])

    def cultures(self) -> pd.DataFrame:
        """The patients' rows of `record.swabs`, with their `ward_stay` (or -1)."""
        swabs = self._record.swabs
        swabs = swabs[self._record.entities.kind[swabs["entity"]] == PATIENT]
        stay = pick(self._of_row, swabs["stay"].to_numpy(), -1)
        following = self._nearest(swabs["entity"].to_numpy(), swabs["time"].to_numpy(), "forward")
        soon = pick(self.table["start"], following, OPEN) - swabs["time"] <= ADMISSION_DAYS * DAY
        return swabs.assign(ward_stay=np.where((stay < 0) & soon, following, stay))

    def visits(self) -> pd.DataFrame:
        """Each `staff` member, `day` and `ward_stay` seen, and the day when that is `known`."""
        contacts, entities = self._record.cohort.contacts, self._record.entities
        entity, time = entities.codes("patient", contacts), microseconds(contacts["contact_at"])
        # The last stay to have started comes first, so no later arrival can take a contact over.
        stay = self._nearest(entity, time, "backward")
        outside = np.flatnonzero(pick(self.table["end"], stay, -OPEN) // DAY < time // DAY)
        following = self._nearest(entity[outside], time[outside], "forward")
        same_day = pick(self.table["start"], following, OPEN) // DAY == time[outside] // DAY
        stay[outside] = np.where(same_day, following, -1)
        visits = pd.DataFrame(
            {
                "staff": entities.codes("staff", contacts),
                "day": time // DAY,
                "ward_stay": stay,
                "known": -(-np.maximum(time, pick(self.table["start"], stay, OPEN)) // DAY),
            }
        )
        return visits[stay >= 0].groupby(["staff", "day", "ward_stay"], as_index=False).min()

    def _nearest(self, entity: Ints, time: Ints, direction: str) -> Ints:
        """The patient's stay whose start is nearest to each time in a direction, or -1."""
        order = np.argsort(time, kind="stable")
        found = pd.merge_asof(
            pd.DataFrame({"entity": entity[order], "start": time[order]}),
            self.table[["entity", "start"]].reset_index().sort_values("start", kind="stable"),
            on="start",
            by="entity",
            direction=direction,
        )
        stay = np.empty(len(time), np.int64)
        stay[order] = found["index"].fillna(-1)
        return stay
