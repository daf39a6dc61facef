"""A cohort in codes and known days: what every target, feature and edge is read from."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import CULTURE
from stm.data.cohort.time_rule import DAY, NEVER, known_day, microseconds, result_known_day
from stm.data.record.as_of import AsOfIndex
from stm.data.record.census import PLACE, coded_stays, locate, sortable, take_census
from stm.data.record.entities import BED, PATIENT, Entities
from stm.data.record.results import Results
from stm.data.record.target_swabs import target_swabs
from stm.settings import Target

View = TypeVar("View")
_OCCASION = ["day", "entity", "condition", "cleaning"]


class Record:
    """Args:
        horizon: the last day that will be asked about, if it is after the last swab or arrival.
        all_known: whether every result so far counts as known on that day, as those in an export
            are, whatever their `reported_at` or the usual delay.

    Attributes:
        source: the rows of `cohort.swabs` that bear on the target, with results to match it.
        source_rows: their positions there.
        swabs: `source` row for row: `entity`, `time`, `day`, `known`, `result`, `stay`, its place,
            and whether it is a clinical `culture`, which is there only if it grew the target.
        stays: `cohort.stays` row for row; see `coded_stays`.
    """

    def __init__(
        self, cohort: Cohort, target: Target, horizon: int = -NEVER, all_known: bool = False
    ) -> None:
        self.cohort = cohort
        self.entities = entities = Entities(cohort)
        kept = target_swabs(cohort, target)
        self.source = source = kept.reset_index(drop=True)
        self.source_rows = kept.index.to_numpy()
        self.stays = coded_stays(cohort, entities)
        time = microseconds(source["sampled_at"])
        delay = cohort.options.result_delay_days
        stated = pd.DataFrame(
            {
                "entity": entities.subjects(source),
                "time": time,
                "day": time // DAY,
                "known": result_known_day(source, delay, target.results_known),
                "result": source["result"],
                "culture": source["screened_for"] == CULTURE,
                **entities.places(source),
            }
        )
        stated.loc[(source["subject"] == "room").to_numpy(bool), "bed"] = -1
        if all_known:
            early = (stated["known"] < NEVER) & (stated["day"] < horizon)
            stated.loc[early, "known"] = stated["known"].clip(upper=horizon)
        self._completed = self._days_completed(stated)
        self.swabs = self.complete(locate(self.stays, stated))
        self.results = Results(self.swabs)
        last_arrival = self.stays["start"].to_numpy().max(initial=-NEVER * DAY) // DAY
        self.horizon = max(
            horizon,
            int(stated["day"].to_numpy().max(initial=-NEVER)),
            int(last_arrival) + target.days_into_stay + 1,
        )

    def view(self, build: Callable[["Record"], View], keep: bool = True) -> View:
        """`build(record)`, built once if it is small enough to `keep`."""
        views = vars(self).setdefault("_views", {})
        found = views[build] if build in views else build(self)
        return views.setdefault(build, found) if keep else found

    def keep(self, build: Callable[["Record"], View], built: View) -> None:
        """Spare `view` work that has been done in passing."""
        vars(self).setdefault("_views", {})[build] = built

    def forget(self) -> None:
        """Free the tables that are built on demand."""
        for name in ("census", "_presence", "contacts", "occasions", "_views"):
            vars(self).pop(name, None)

    @cached_property
    def occasions(self) -> pd.DataFrame:
        """Each subject's swabs of one day, condition and cleaning, as one row with one `label`.

        Its first swab says where. The user's swab features are there as `swabs.NAME`.
        """
        own = {f"swabs.{name}": self.source[name] for name in self.cohort.features["swabs"]}
        swabs = self.swabs.assign(
            condition=self.source["condition"],
            cleaning=self.source["cleaning"],
            pending=self.swabs["result"].isna(),
            **own,
        )[~self.swabs["culture"]]
        # Sorting by the features as well keeps the result, and the number of rows, out of `first`.
        values = sortable(swabs[list(own)])
        ties = [*PLACE, *values]
        swabs = swabs.join(values).sort_values(
            [*_OCCASION, "time", *ties], ascending=[True] * 5 + [False] * len(ties)
        )
        targets = swabs.groupby(_OCCASION, dropna=False, sort=False).agg(
            label=("result", "max"),
            pending=("pending", "any"),
            known_day=("known", "max"),
            **{name: (name, "first") for name in ("stay", *PLACE, *own)},
        )
        targets["label"] = targets["label"].mask(targets.pop("pending") & (targets["label"] != 1))
        return targets.reset_index()

    @cached_property
    def census(self) -> pd.DataFrame:
        """Each patient present at 00:00 of each day: `entity`, `day`, `stay` and place."""
        swabs = self.swabs.sort_values(["entity", "time", *PLACE])
        patients = swabs[self.entities.kind[swabs["entity"]] == PATIENT]
        return self.complete(take_census(self.stays, patients, self.horizon))

    @cached_property
    def _presence(self) -> AsOfIndex:
        return AsOfIndex(self.census["entity"].to_numpy(), self.census["day"].to_numpy())

    def census_row(self, entity: Ints, day: Ints) -> Ints:
        """The row of `census` for each patient and day, or -1 if they were not there."""
        return self._presence.on(entity, day)

    def owners(self, rows: pd.DataFrame) -> Ints:
        """Whose details each row may hold: a surface's swab can name its occupant."""
        entity, day = rows["entity"].to_numpy(), rows["day"].to_numpy()
        named = (
            self.source["patient_id"].notna() & (self.source["subject"] != "patient")
        ).to_numpy()
        if not named.any():
            return entity
        swabs = self.swabs[named]
        latest = AsOfIndex(swabs["entity"].to_numpy(), swabs["day"].to_numpy()).latest(entity, day)
        occupant = pick(self.entities.codes("patient", self.source[named]), latest, -1)
        return np.where(occupant >= 0, occupant, entity)

    @cached_property
    def contacts(self) -> pd.DataFrame:
        """Each distinct `entity` (the patient), `staff` and `known` day."""
        contacts = self.cohort.contacts
        return pd.DataFrame(
            {
                "entity": self.entities.codes("patient", contacts),
                "staff": self.entities.codes("staff", contacts),
                "known": known_day(contacts["contact_at"]),
            }
        ).drop_duplicates(ignore_index=True)

    @cached_property
    def place_known(self) -> Ints:
        """For each code of a ward, room or bed, the first day on which it is known to exist."""
        rooms = self.cohort.rooms
        first = np.full(len(self.entities.kind) + 1, NEVER)
        listed = (self.entities.places(rooms), np.full(len(rooms), -NEVER))
        for places, known in [*self._mentions(self.swabs), listed]:
            for level in PLACE:
                np.minimum.at(first, np.asarray(places[level]), known)
        return first[:-1]

    def around(self, place: Ints, day: Ints | int) -> dict[str, Ints]:
        """The `ward` and `room` of each room or bed, as far as they were known on the day."""
        entities = self.entities
        names = {
            "ward": (entities.ward, entities.later_ward),
            "room": (entities.room, entities.later_room),
        }
        return {
            level: np.where(self._completed[level][place] <= day, later[place], first[place])
            for level, (first, later) in names.items()
        }

    def _mentions(self, swabs: pd.DataFrame) -> list[tuple[Any, Ints]]:
        """The places of the dated rows, and the day on which each row is known."""
        seen = self.cohort.observations
        return [
            (self.stays, -(-self.stays["start"].to_numpy() // DAY)),
            (swabs, swabs["day"].to_numpy() + 1),
            (self.entities.places(seen), known_day(seen["observed_at"])),
        ]

    def _days_completed(self, swabs: pd.DataFrame) -> dict[str, Ints]:
        """The day from which each place's later ward, and room, is known."""
        entities = self.entities
        days = {level: np.full(len(entities.kind) + 1, NEVER) for level in ("ward", "room")}
        if self._has_renamed_places:
            for places, known in self._mentions(swabs):
                for level, part in (("ward", "room"), ("ward", "bed"), ("room", "bed")):
                    stated = np.asarray(places[level]) >= 0
                    np.minimum.at(days[level], np.asarray(places[part])[stated], known[stated])
            by_room = np.maximum(days["room"][:-1], days["ward"][entities.later_room])
            beds = np.flatnonzero((entities.kind == BED) & (entities.later_room >= 0))
            days["ward"][beds] = np.minimum(days["ward"][beds], by_room[beds])
        return days

    @property
    def _has_renamed_places(self) -> bool:
        entities = self.entities
        return bool(
            (entities.ward != entities.later_ward).any()
            or (entities.room != entities.later_room).any()
        )

    def complete(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Fill in the ward and room that have become known since a stay began."""
        if not self._has_renamed_places:
            return rows
        place = np.where(rows["bed"] >= 0, rows["bed"], rows["room"])
        known = self.around(place, rows["day"].to_numpy())
        return rows.assign(
            **{
                level: rows[level].mask((rows[level] < 0) & (place >= 0), known[level])
                for level in known
            }
        )
