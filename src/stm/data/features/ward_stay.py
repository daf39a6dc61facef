"""The features of a stay in one ward. Its queries are the rows of `StayTask.nodes`."""

import numpy as np
import pandas as pd

from stm.arrays import pick
from stm.data.cohort.time_rule import DAY
from stm.data.features.blocks import Columns, Queries, block, log_days
from stm.data.features.history import STAY
from stm.data.record.overlaps import count_companions

FROM_NEIGHBOURS_LABELS = ("ward_colonised", "ward_pressure")
"""Counted in hindsight from other stays' labels, so they must never travel along an edge."""


@block(STAY)
def ward_stay(at: Queries) -> Columns:
    stays = at.table
    so_far = np.minimum(stays["end"], at.day * DAY) - stays["start"]
    return _wards(at) | {"days_in_ward": log_days(so_far / DAY)}


@block(STAY)
def whole_stay(at: Queries) -> Columns:
    """The GCN study's features, which only hindsight knows."""
    stays = at.table
    return _wards(at) | {
        "days_in_ward": log_days((stays["end"] - stays["start"]) / DAY),
        "days_in_hospital": log_days((stays["discharged"] - stays["admitted"]) / DAY),
    }


@block("the ward", "neighbours")
def ward_in_hindsight(at: Queries) -> Columns:
    """A patient's results reach none of that patient's stays."""
    counted = np.c_[np.ones(len(at.day), bool), at.table["positive"]]
    patients, colonised = count_companions(at.table, counted).T
    return {
        "ward_patients": np.log1p(patients),
        "ward_colonised": np.log1p(colonised),
        "ward_pressure": colonised / np.maximum(patients, 1),
    }


def _wards(at: Queries) -> Columns:
    previous, cohort = at.table["previous"].to_numpy(), at.record.cohort
    # The word keeps a ward's number from being read as a quantity.
    ward = ("ward " + pd.Series(at.record.entities.names(at.ward))).array
    columns = {"ward": ward, "previous_ward": ward.take(previous, allow_fill=True)}
    if "care_unit" in cohort.features["stays"]:
        earlier = pick(at.table["first"], previous, -1)
        columns["previous_care_unit"] = cohort.stays["care_unit"].array.take(
            earlier, allow_fill=True
        )
    return columns
