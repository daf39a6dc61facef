"""The model's beliefs, as blocks of features that any other model can take."""

import numpy as np
import pandas as pd
from scipy.special import logit

from stm.data.cohort.time_rule import NEVER
from stm.data.features.blocks import Columns, Queries, block
from stm.data.features.levels import standing, surprise_so_far
from stm.data.record.entities import PATIENT
from stm.transmission import rates
from stm.transmission.beliefs import Beliefs, believe
from stm.transmission.chains import Chains

LOGIT = "transmission_logit"
"""The column that holds the log-odds of a positive swab."""
_RATES = "the hospital's rates so far"
_PLACE = ["entity", "day", "stay", "ward", "room", "bed", "cleaning"]


@block("hidden carriage")
def carriage(at: Queries) -> Columns:
    answers = _answers(at)
    carrier = answers["carrier"].to_numpy()
    return {
        LOGIT: logit(answers["positive"].to_numpy()),
        "carrier_odds": logit(carrier.clip(1e-4, 1 - 1e-4)),
        "carrier_lift": answers["lift"].to_numpy() / np.sqrt(carrier * (1 - carrier) + 0.01),
    }


@block("hidden carriers nearby", "neighbours")
def route_shares(at: Queries) -> Columns:
    answers = _answers(at)
    names = [
        *(f"by_{route}" for route in rates.ROUTES),
        "imported",
        "hazard",
        "ward_share",
        "room_load",
    ]
    columns = {f"believed_{name}": np.sqrt(answers[name].to_numpy().clip(0)) for name in names}
    return columns | {"ward_level": answers["ward_level"].to_numpy()}


@block(_RATES)
def fitted_rates(at: Queries) -> Columns:
    beliefs, _ = at.shared(_beliefs)
    day, position = np.searchsorted(beliefs.days, at.day), list(rates.PRIORS).index
    shown = (
        *rates.ROUTES[:3],
        "importation",
        "clearance",
        "sensitivity",
        "transmission",
        "transmission_now",
    )
    columns = {
        f"rate_{name}": beliefs.theta[:, position(name)].astype(np.float32)[day] for name in shown
    }
    unsure = ("importation", "clearance", "transmission")
    return columns | {
        f"doubt_{name}": beliefs.spread[:, position(name)].astype(np.float32)[day]
        for name in unsure
    }


@block(_RATES)
def levels(at: Queries) -> Columns:
    """How far the results of like swabs have lain from the model's risks, in log-odds."""
    beliefs, past = at.shared(_beliefs)
    risk, occasions = beliefs.answers["positive"].to_numpy()[len(at.day) :], past.table
    then, now = (standing(each) for each in (past, at))
    kinds = [(each.kind == PATIENT).astype(np.int64) for each in (past, at)]
    classes = {
        "like": (then, now, 90),
        "lately": (kinds[0], kinds[1], 10),
        "with_stay": (2 * then + (past.stay >= 0), 2 * now + (at.stay >= 0), 90),
    }
    columns = {}
    for name, (old, new, half_life) in classes.items():
        gap, information = surprise_so_far(occasions, risk, old, new, at.day, half_life)
        columns[f"level_{name}"] = gap / (information + 2)
        if name == "like":
            columns["level_certainty"] = information / (information + 5)
    return columns


def _answers(at: Queries) -> pd.DataFrame:
    return at.shared(_beliefs)[0].answers[: len(at.day)]


def _beliefs(at: Queries) -> tuple[Beliefs, Queries]:
    """For the queries, and then for every swab with a result, which `levels` compares them with."""
    record = at.record
    swabs = record.swabs.assign(cleaning=record.source["cleaning"])
    # An occasion counts by its first report, which nothing that comes later can change.
    swabs = swabs[swabs["known"] < NEVER].sort_values(
        ["known", "result", *_PLACE], ascending=[True, False, *[True] * len(_PLACE)]
    )
    past = swabs.drop_duplicates(["day", "entity", "cleaning"]).rename(
        columns={"result": "label", "known": "known_day"}
    )
    both = pd.concat([at.table.filter(regex=rf"^({'|'.join(_PLACE)}|swabs\..*)$"), past[_PLACE]])
    return believe(Chains(record, at.neighbours), Queries(record, both)), Queries(record, past)
