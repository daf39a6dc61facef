"""Swab targets: one subject, on one day, under one condition and cleaning."""

import numpy as np
import pandas as pd

from stm.data.cohort.time_rule import NEVER
from stm.data.record.census import PLACE, sortable
from stm.data.record.entities import BED, ROOM
from stm.data.record.record import Record
from stm.data.targets.task import Task, target_rows
from stm.settings import Settings

OCCASION = ["day", "entity", "condition", "cleaning"]


def swab_task(record: Record, settings: Settings) -> Task:
    return Task(record, settings, target_rows(record, settings, occasions(record)))


def occasions(record: Record) -> pd.DataFrame:
    """Every target, with the user's swab features as `swabs.NAME`. Its first swab says where."""
    own = {f"swabs.{name}": record.source[name] for name in record.cohort.features["swabs"]}
    swabs = record.swabs.assign(
        condition=record.source["condition"],
        cleaning=record.source["cleaning"],
        pending=record.swabs["result"].isna(),
        **own,
    )
    # Sorting by the features as well keeps the result, and the number of rows, out of `first`.
    values = sortable(swabs[list(own)])
    ties = [*PLACE, *values]
    swabs = swabs.join(values).sort_values(
        [*OCCASION, "time", *ties], ascending=[True] * 5 + [False] * len(ties)
    )
    targets = swabs.groupby(OCCASION, dropna=False, sort=False).agg(
        label=("result", "max"),
        pending=("pending", "any"),
        known_day=("known", "max"),
        **{name: (name, "first") for name in ("stay", *PLACE, *own)},
    )
    targets["label"] = targets["label"].mask(targets.pop("pending") & (targets["label"] != 1))
    return targets.reset_index()


def screening_task(
    record: Record, settings: Settings, day: int, condition: str | None, cleaning: str | None
) -> Task:
    """The swabs taken before `day`, then an unlabelled target for everything present at 00:00."""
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
        label=np.nan, known_day=NEVER, condition=condition, cleaning=cleaning
    )
    taken = occasions(record)
    targets = pd.concat(
        [taken[taken["day"] < day], asked.astype({"condition": "str", "cleaning": "str"})]
    )
    return Task(record, settings, target_rows(record, settings, targets))
