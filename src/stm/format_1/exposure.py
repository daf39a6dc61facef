"""Exposure since a subject's last result, counting what has since come to light."""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints, pick
from stm.data.features.surroundings import HALF_LIFE_DAYS, Surroundings
from stm.data.record.as_of import AsOfIndex
from stm.data.targets.task import Task

_PARTS = 1000
"""Shares are summed as whole thousandths, which is exact whatever else is in the index."""


class Exposure:
    def __init__(self, task: Task) -> None:
        self._record = record = task.record
        self._around = around = task.record.view(Surroundings)
        census = {name: column.to_numpy() for name, column in record.census.items()}
        patient, day, own = census["entity"], census["day"], np.arange(len(record.census))
        roommates, room_carriers = np.nan_to_num(around.others("room", census["room"], day, own))
        neighbours, ward_carriers = around.others("ward", census["ward"], day, own)
        self._names = ("present", "roommates", "roommate", "room_share", "ward", "bed", "room")
        daily = [
            np.ones(len(day)),
            roommates,
            room_carriers,
            room_carriers / np.maximum(roommates, 1),
            ward_carriers / np.maximum(neighbours, 1),
            record.results.known(census["bed"], day).last_positive,
            record.results.known(census["room"], day).last_positive,
        ]
        self._daily = (np.column_stack(daily) * _PARTS).astype(np.int64)
        self._presence = AsOfIndex(patient, day)
        self._late = self._found_late(census)

    def since(self, entity: Ints, day: Ints, days: Ints) -> dict[str, Floats]:
        """Each patient's days of exposure, by route, in the last `days`."""
        totals = self._presence.total(self._daily, entity, day, days) / _PARTS
        sums = dict(zip(self._names, totals.T, strict=True))
        contacts = self._record.contacts
        known = contacts["known"].to_numpy()
        soiled = self._around.staff_exposure(contacts["staff"].to_numpy(), known)
        met = AsOfIndex(contacts["entity"].to_numpy(), known)
        counts = (np.c_[np.ones(len(known)), np.minimum(soiled, 3)] * _PARTS).astype(np.int64)
        sums["contacts"], sums["staff"] = met.total(counts, entity, day, days).T / _PARTS
        return sums

    def found_late(self, key: Ints, day: Ints, days: Ints) -> Floats:
        """Days that patients, beds or rooms spent with a carrier who was found only afterwards,
        in the last `days`."""
        late = self._late
        index = AsOfIndex(late["key"].to_numpy(), late["known"].to_numpy())
        question, fact = index.recent(key, day, days)
        recent = late["day"].to_numpy()[fact] >= (day - days)[question]
        weight = late["weight"].to_numpy()[fact] * recent
        return np.bincount(question, weight, len(key)).astype(np.float64)

    def found_late_ever(self, key: Ints, day: Ints) -> Floats:
        """The same at any time, as a decaying sum."""
        late = self._late
        faded = late["weight"] * np.exp2((late["day"] - late["known"]) / HALF_LIFE_DAYS)
        sums = faded.groupby([late["key"], late["known"]]).sum()
        index = AsOfIndex(*(sums.index.get_level_values(level).to_numpy() for level in (0, 1)))
        return index.decayed(sums.to_numpy(), key, day, HALF_LIFE_DAYS)

    def _found_late(self, census: dict[str, Ints]) -> pd.DataFrame:
        """For each new carrier, their days since their last negative, weighted by how likely they
        were carrying by then, for each room-mate, bed and room of those days."""
        results = self._record.results
        news = results.news[results.news["positive"]].drop_duplicates(["entity", "known"])
        patient, sampled, known = (news[name].to_numpy() for name in ("entity", "day", "known"))
        before = results.known(patient, known - 1)
        span = np.where(before.last_positive, 0, np.minimum(known - 1 - before.last_day, 28))
        found, row = self._presence.recent(patient, known - 1, np.maximum(span, 0))
        day = census["day"][row]
        clear = before.last_day[found]
        weight = np.clip((day - clear) / np.maximum(sampled[found] - clear, 1), 0.2, 1)

        shared = np.flatnonzero(census["room"][row] >= 0)
        pair, other = AsOfIndex(census["room"], census["day"]).recent(
            census["room"][row][shared], day[shared], 1
        )
        pair = shared[pair]
        mates = census["entity"][other] != census["entity"][row][pair]
        source = np.r_[pair[mates], np.tile(np.arange(len(row)), 2)]
        key = np.r_[
            census["entity"][other][mates], census["bed"][row], pick(census["room"], row, -1)
        ]
        facts = {
            "key": key,
            "day": day[source],
            "known": known[found][source],
            "weight": weight[source],
        }
        return pd.DataFrame(facts)[key >= 0]
