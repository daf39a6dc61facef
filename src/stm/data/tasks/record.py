"""A cohort in codes and known days: what every target, feature and edge is read from."""

from functools import cached_property

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.layout import PATIENT, Layout
from stm.data.cohort.time_rule import (
    DAY,
    NEVER,
    Ints,
    Ledger,
    known_day,
    microseconds,
    result_known_day,
)
from stm.data.tasks.results import Results
from stm.data.tasks.whereabouts import PLACE, coded_stays, locate, take_census
from stm.settings import Target


class Record:
    """Args:
        horizon: the last day that will be asked about, if it is after the last swab or arrival.

    Attributes:
        source: the rows of `cohort.swabs` that bear on the target, with results to match it.
        swabs: `source` row for row: `entity`, `time`, `day`, `known`, `result`, `stay` and place.
        stays: `cohort.stays` row for row; see `coded_stays`.
    """

    def __init__(self, cohort: Cohort, target: Target, horizon: int = -NEVER) -> None:
        self.cohort = cohort
        self.layout = layout = Layout(cohort)
        self.source = source = _narrowed(cohort, target).reset_index(drop=True)
        self.stays = coded_stays(cohort, layout)
        time = microseconds(source["sampled_at"])
        delay = cohort.options.result_delay_days
        stated = pd.DataFrame(
            {
                "entity": layout.subjects(source),
                "time": time,
                "day": time // DAY,
                "known": result_known_day(source, delay, target.results_known),
                "result": source["result"],
                **layout.places(source),
            }
        )
        stated.loc[(source["subject"] == "room").to_numpy(bool), "bed"] = -1
        self.swabs = locate(self.stays, stated)
        self.results = Results(self.swabs)
        last_arrival = self.stays["start"].to_numpy().max(initial=-NEVER * DAY) // DAY
        self.horizon = max(
            horizon,
            int(stated["day"].to_numpy().max(initial=-NEVER)),
            int(last_arrival) + target.days_into_stay + 1,
        )

    def forget(self) -> None:
        """Free the tables that are built on demand."""
        for name in ("census", "_presence", "contacts"):
            vars(self).pop(name, None)

    @cached_property
    def census(self) -> pd.DataFrame:
        """Each patient present at 00:00 of each day: `entity`, `day`, `stay` and place."""
        swabs = self.swabs.sort_values(["entity", "time", *PLACE])
        patients = swabs[self.layout.kind[swabs["entity"]] == PATIENT]
        return take_census(self.stays, patients, self.horizon)

    @cached_property
    def _presence(self) -> Ledger:
        return Ledger(self.census["entity"].to_numpy(), self.census["day"].to_numpy())

    def census_row(self, entity: Ints, day: Ints) -> Ints:
        """The row of `census` for each patient and day, or -1 if they were not there."""
        return self._presence.on(entity, day)

    @cached_property
    def contacts(self) -> pd.DataFrame:
        """Each distinct `entity` (the patient), `staff` and `known` day."""
        contacts = self.cohort.contacts
        return pd.DataFrame(
            {
                "entity": self.layout.codes("patient", contacts),
                "staff": self.layout.codes("staff", contacts),
                "known": known_day(contacts["contact_at"]),
            }
        ).drop_duplicates(ignore_index=True)

    @cached_property
    def place_known(self) -> Ints:
        """For each code of a ward, room or bed, the first day on which it is known to exist."""
        layout, cohort = self.layout, self.cohort
        first = np.full(len(layout.kind) + 1, NEVER)
        mentions = [
            (self.stays, -(-self.stays["start"].to_numpy() // DAY)),
            (self.swabs, self.swabs["day"].to_numpy() + 1),
            (layout.places(cohort.observations), known_day(cohort.observations["observed_at"])),
            (layout.places(cohort.rooms), np.full(len(cohort.rooms), -NEVER)),
        ]
        for places, known in mentions:
            for level in PLACE:
                np.minimum.at(first, np.asarray(places[level]), known)
        return first[:-1]


def _narrowed(cohort: Cohort, target: Target) -> pd.DataFrame:
    if not (target.organisms or target.sites or target.profile):
        return cohort.swabs
    from stm.data.sources.resistance import narrow

    return narrow(
        cohort,
        target.organisms,
        target.sites,
        target.profile,
        target.rule,
        target.count_intermediate,
    )
