"""Swab targets: one subject, on one day, under one condition and cleaning."""

from typing import Self

import numpy as np
import pandas as pd

from stm.data.cohort.time_rule import NEVER
from stm.data.record.entities import BED, ROOM
from stm.data.record.record import Record
from stm.data.targets.task import Task, target_rows
from stm.errors import InputError
from stm.settings import Settings

_MANY = 30


class SwabTask(Task):
    description = (
        "A target was one patient, bed or room on a day it was swabbed, positive if any of that "
        "occasion's swabs was."
    )

    @classmethod
    def of(cls, record: Record, settings: Settings) -> Self:
        return cls(record, settings, target_rows(record, settings, record.occasions))

    @classmethod
    def on_day(
        cls, record: Record, settings: Settings, day: int, occasion: dict[str, str | None]
    ) -> Self:
        entities, census = record.entities, record.census
        places = np.flatnonzero(np.isin(entities.kind, (ROOM, BED)) & (record.place_known <= day))
        surfaces = pd.DataFrame(
            {
                "entity": places,
                "day": day,
                "stay": -1,
                **record.around(places, day),
                "bed": np.where(entities.kind[places] == BED, places, -1),
            }
        )
        asked = pd.concat([surfaces, census[census["day"] == day]]).assign(
            label=np.nan, known_day=NEVER, **occasion
        )
        taken = record.occasions
        targets = pd.concat(
            [taken[taken["day"] < day], asked.astype({"condition": "str", "cleaning": "str"})]
        )
        return cls(record, settings, target_rows(record, settings, targets))

    def refuse_biased_export(self) -> None:
        refuse_only_positives(self.record)


def refuse_only_positives(record: Record) -> None:
    """Rates, histories and scores all take the swabs to be every swab that was taken."""
    results = record.source[["subject", "result"]].dropna()
    of_patients = results["result"][results["subject"] == "patient"]
    if (len(results) and results["result"].all()) or (
        len(of_patients) >= _MANY and of_patients.all()
    ):
        raise InputError(
            "Every result is positive, so there is nothing to tell carriers from. Exports "
            "often list positive cultures only: add the negative swabs, or train with "
            "target.unit=stay, which counts a stay with no positive culture as negative."
        )
