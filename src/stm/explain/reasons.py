"""Why a subject has its risk: the transmission model's causes, in the words of the records."""

from functools import cached_property

import pandas as pd

from stm.data.cohort.checks.finding import count
from stm.data.cohort.time_rule import NEVER
from stm.data.features.blocks import Queries
from stm.data.record.entities import BED, PATIENT, ROOM, WARD
from stm.data.record.exposure import exposure, presence
from stm.data.record.record import Record
from stm.transmission.features import beliefs_on_the_day

CAUSES = ("earlier_positive", "imported", "room", "ward", "staff", "background")
"""`room` takes in room-mates, the room and the bed, since they change together."""
_RECENT_DAYS, _LINGERING_DAYS = 28, 14


def short_date(day: int, today: int) -> str:
    date = pd.Timestamp(int(day), unit="D")
    return f"{date.day} {date:%B}" + f" {date.year}" * bool(today - day > 300)


class Reasons:
    """Args:
        rows: of a task, all on one day.

    Attributes:
        parts: for each row, how much of its chance of carriage comes from each of `CAUSES`.
    """

    def __init__(self, record: Record, rows: pd.DataFrame) -> None:
        self._record, self._at = record, Queries(record, rows)
        self._today = int(self._at.day[0])
        self._beliefs = beliefs = beliefs_on_the_day(self._at)
        # What a patient may have passed on to others is nearly all told by those in their room.
        in_room = beliefs[["by_roommate", "by_room", "by_bed", "lift"]].sum(axis=1)
        parts = pd.DataFrame({"imported": beliefs["imported"], "room": in_room})
        parts = parts.assign(**{name: beliefs[f"by_{name}"] for name in CAUSES[3:]}).clip(lower=0)
        rest = (beliefs["carrier"] - parts.sum(axis=1)).clip(lower=0)
        parts["earlier_positive"] = rest * (self._at.known.days_positive > 0)
        scale = beliefs["carrier"] / parts.sum(axis=1).clip(lower=1e-12)
        self.parts = parts[list(CAUSES)].mul(scale, axis=0)

    def main(self) -> list[str]:
        """A phrase for each row's largest cause."""
        causes = self.parts.idxmax(axis=1).mask(self._at.known.last_positive, CAUSES[0])
        return [self.phrase(row, cause) for row, cause in enumerate(causes)]

    def swab_chance(self, row: int) -> float:
        return float(self._beliefs["positive"].iloc[row])

    def phrase(self, row: int, cause: str) -> str:
        at = self._at
        if cause == "earlier_positive" and at.known.days_positive[row]:
            found = f"found positive on {self._date(at.known.last_positive_day[row])}"
            return found + ", though negative since" * (not at.known.last_positive[row])
        if at.kind[row] != PATIENT:
            return self._of_surface(row)
        return {
            "imported": self._imported,
            "room": self._room,
            "ward": self._ward,
            "staff": self._staff,
        }.get(cause, self._background)(row)

    def _date(self, day: int) -> str:
        return short_date(day, self._today)

    def _imported(self, row: int) -> str:
        at, prone = self._at, self._beliefs["prone"].iloc[row].partition(".")[2].replace("_", " ")
        admitted = at.of_stay("admitted")[row] if at.stay[row] >= 0 else -NEVER
        if at.known.last_day[row] >= admitted and at.known.days_tested[row]:
            said = (
                f"may have come in with it, and been missed on {self._date(at.known.last_day[row])}"
            )
        elif admitted > -NEVER:
            said = f"no result since admission on {self._date(admitted)}"
        else:
            said = "no result yet"
        return said + f"; likelier for their {prone}" * bool(prone)

    def _room(self, row: int) -> str:
        beliefs, patient = self._beliefs.iloc[row], self._at.entity[row]
        if beliefs["by_bed"] > beliefs["by_roommate"] + beliefs["by_room"] + beliefs["lift"]:
            if patient in self._bed_carriers.index:
                found = self._date(self._bed_carriers["found"][patient])
                return f"in a bed lately used by a patient found positive on {found}"
            return "in a bed that may be contaminated"
        if patient in self._roommates.index:
            days, found = self._roommates.loc[patient, ["days", "found"]]
            return f"{count(days, 'day')} beside a room-mate found positive on {self._date(found)}"
        if patient in self._room_carriers.index and beliefs["by_room"] > beliefs["by_roommate"]:
            found = self._date(self._room_carriers["found"][patient])
            return f"in a room lately used by a patient found positive on {found}"
        if beliefs["by_room"] > beliefs["by_roommate"]:
            return "in a room that may be contaminated"
        return "beside room-mates who may carry it unnoticed"

    def _ward(self, row: int) -> str:
        carriers = self._ward_carriers.get(self._at.entity[row], 0)
        whom = count(carriers, "known carrier") if carriers else "others who may carry it unnoticed"
        return f"{self._days(row)} on a ward with {whom}"

    def _staff(self, row: int) -> str:
        return f"{self._days(row)} in the care of staff who also saw likely carriers"

    def _background(self, row: int) -> str:
        known = self._at.known
        if not known.days_tested[row]:
            return f"{self._days(row)} in hospital with no result"
        return f"{self._days(row)} in hospital since the swab on {self._date(known.last_day[row])}"

    def _of_surface(self, row: int) -> str:
        used = self._carriers[self._carriers["link"] == self._at.entity[row]]
        used = used[used["day"] >= self._today - _LINGERING_DAYS]
        if used.empty:
            return "no known carrier has used it lately"
        return f"used by a patient found positive on {self._date(used['found'].max())}"

    def _days(self, row: int) -> str:
        return count(max(self._days_since_swab.get(self._at.entity[row], 0), 1), "day")

    @cached_property
    def _last_result(self) -> pd.Series:
        return pd.Series(self._at.known.last_day, self._at.entity).groupby(level=0).max()

    @cached_property
    def _days_since_swab(self) -> pd.Series:
        present = self._record.view(presence)
        since = present["day"] >= present["entity"].map(self._last_result)
        return present[since & (present["day"] < self._today)].groupby("entity")["day"].nunique()

    @cached_property
    def _recent(self) -> pd.DataFrame:
        rows = self._record.view(exposure)
        first = self._today - _RECENT_DAYS - _LINGERING_DAYS
        rows = rows[rows["day"].between(first, self._today - 1)][["patient", "link", "day"]]
        return rows.drop_duplicates().assign(kind=lambda r: self._record.entities.kind[r["link"]])

    @cached_property
    def _carriers(self) -> pd.DataFrame:
        """The recent visits of known carriers, with the day on which each was `found`."""
        news = self._record.results.news
        found = news[news["positive"] & (news["known"] <= self._today)].groupby("entity")["day"]
        visits = self._recent.assign(found=self._recent["patient"].map(found.min())).dropna()
        return visits.astype({"found": int}).rename(columns={"patient": "carrier"})

    def _met(self, kind: int, lingering: bool = False) -> pd.DataFrame:
        """Listed patients' visits beside, or soon after, those of a carrier."""
        own = self._recent[self._recent["patient"].isin(self._at.entity)]
        own = own[(own["kind"] == kind) & (own["day"] >= self._today - _RECENT_DAYS)]
        met = own.merge(
            self._carriers, on=["link"] if lingering else ["link", "day"], suffixes=("", "_c")
        )
        if lingering:
            met = met[(met["day"] - met["day_c"]).between(0, _LINGERING_DAYS)]
        return met[met["patient"] != met["carrier"]]

    def _closest(self, met: pd.DataFrame) -> pd.DataFrame:
        """For each patient, the carrier met most since their last result, or else at all."""
        met = met.assign(fresh=met["day"] >= met["patient"].map(self._last_result))
        pairs = met.groupby(["patient", "carrier"]).agg(
            fresh=("fresh", "sum"), days=("day", "nunique"), found=("found", "first")
        )
        return pairs.sort_values(["fresh", "days"], kind="stable").groupby("patient").last()

    @cached_property
    def _roommates(self) -> pd.DataFrame:
        return self._closest(self._met(ROOM))

    @cached_property
    def _room_carriers(self) -> pd.DataFrame:
        return self._closest(self._met(ROOM, lingering=True))

    @cached_property
    def _bed_carriers(self) -> pd.DataFrame:
        return self._closest(self._met(BED, lingering=True))

    @cached_property
    def _ward_carriers(self) -> pd.Series:
        met = self._met(WARD)
        met = met[met["day"] >= met["patient"].map(self._last_result)]
        return met.groupby("patient")["carrier"].nunique()
