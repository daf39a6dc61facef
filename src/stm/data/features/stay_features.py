"""The features of a ward stay, for the classic models and the GCNs alike."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stm.arrays import pick
from stm.data.cohort.time_rule import DAY
from stm.data.features.subject_features import subject_features
from stm.data.targets.stay.overlaps import count_companions
from stm.data.targets.stay.target import StayTask, as_stay_task
from stm.data.targets.task import Task
from stm.settings import Features

FROM_NEIGHBOURS_LABELS = ("ward_colonised", "ward_pressure")
"""Counted in hindsight from other stays' labels, so they must never travel along an edge."""


def stay_features(task: Task) -> pd.DataFrame:
    """A row of features for each of `task.rows`."""
    return task.view(all_stay_features).iloc[task.rows["node"]].reset_index(drop=True)


def all_stay_features(task: Task) -> pd.DataFrame:
    """A row of features for each of `task.nodes`. Counts of days are log(1 + days)."""
    task = as_stay_task(task)
    nodes, record = task.nodes, task.record
    gaps = pd.array([None] * len(nodes), dtype="str")
    queries = nodes.assign(condition=gaps, cleaning=gaps)
    features = _in_hindsight(task, queries) if task.hindsight else _on_the_day(task, queries)

    ward, previous = nodes["ward"].to_numpy(), nodes["previous"].to_numpy()
    # The word keeps a ward's number from being read as a quantity.
    features["ward"] = "ward " + pd.Series(record.entities.names(ward))
    features["previous_ward"] = features["ward"].array.take(previous, allow_fill=True)
    if "stays.care_unit" in features:
        earlier_row = pick(nodes["first"], previous, -1)
        units = record.cohort.stays["care_unit"].array
        features["previous_care_unit"] = units.take(earlier_row, allow_fill=True)
    return features


def _on_the_day(task: StayTask, queries: pd.DataFrame) -> pd.DataFrame:
    so_far = np.minimum(queries["end"], queries["day"] * DAY) - queries["start"]
    features = subject_features(task, queries).drop(columns=["subject", "condition", "cleaning"])
    return features.assign(days_in_ward=np.log1p(np.maximum(so_far / DAY, 0)))


def _in_hindsight(task: StayTask, queries: pd.DataFrame) -> pd.DataFrame:
    """The study's own features. A patient's results reach none of that patient's stays."""
    bare = replace(task.settings, features=Features(history=False, neighbours=False))
    features = subject_features(replace(task, settings=bare), queries).filter(like=".")
    features["days_in_ward"] = np.log1p((queries["end"] - queries["start"]) / DAY)
    features["days_in_hospital"] = np.log1p((queries["discharged"] - queries["admitted"]) / DAY)
    if task.settings.features.neighbours:
        counted = np.c_[np.ones(len(queries), bool), queries["positive"]]
        patients, colonised = count_companions(queries, counted).T
        features["ward_patients"] = np.log1p(patients)
        from_labels = np.c_[np.log1p(colonised), colonised / np.maximum(patients, 1)]
        features[list(FROM_NEIGHBOURS_LABELS)] = from_labels
    return features
