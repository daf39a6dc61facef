"""The model's beliefs, as blocks of features that any other model can take."""

import numpy as np
import pandas as pd
from scipy.special import logit

from stm.arrays import Ints
from stm.data.cohort.time_rule import NEVER
from stm.data.features.blocks import Columns, Queries, block
from stm.data.features.levels import standing, sums_so_far
from stm.data.record.entities import PATIENT
from stm.data.record.record import Record
from stm.memory import release_memory
from stm.transmission import rates
from stm.transmission.beliefs import Beliefs, believe
from stm.transmission.chains import Chains
from stm.transmission.hindcast import ASKED, Hindcast, hindcast, past_results

LOGIT = "transmission_logit"
"""The column that holds the log-odds of a positive swab."""
_RATES = "the hospital's rates so far"
_NOTABLE = 0.3
_HALF_LIVES = {"like": 90, "lately": 10, "with_stay": 90, "waited": 90}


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
    risk = beliefs.answers["positive"].to_numpy(np.float64)[len(at.day) :]
    values = np.stack([past.table["label"].to_numpy(np.float64), risk, np.ones(len(risk))])
    known, columns = past.table["known_day"].to_numpy(), {}
    then, now = _classes(past), _classes(at)
    for name, half_life in _HALF_LIVES.items():
        found, due, count = sums_so_far(known, values, then[name], now[name], at.day, half_life)
        usual = (due + 0.2) / (count + 1)
        # The prior is worth two positives or two negatives, whichever is the rarer.
        prior = 2 / np.minimum(usual, 1 - usual)
        columns[f"level_{name}"] = logit(usual + (found - due) / (count + prior)) - logit(usual)
        if name == "like":
            columns["level_certainty"] = count / (count + 30)
            columns["share_like"] = logit((found + 0.4) / (count + 2))
    return columns


def _classes(at: Queries) -> dict[str, Ints]:
    like, stayed = standing(at), at.stay >= 0
    since = np.maximum(at.known.last_day, np.where(stayed, at.of_stay("admitted"), -NEVER))
    return {
        "like": like,
        "lately": (at.kind == PATIENT).astype(np.int64),
        "with_stay": 2 * like + stayed,
        "waited": 4 * like + np.digitize(at.day - since, (3, 6, 12)),
    }


def _answers(at: Queries) -> pd.DataFrame:
    return at.shared(_beliefs)[0].answers[: len(at.day)]


def _beliefs(at: Queries) -> tuple[Beliefs, Queries]:
    """For the queries, and then for every swab with a result, which `levels` compares them with."""
    record, past = at.record, past_results(at.record)
    both = pd.concat([at.table.filter(regex=rf"^({'|'.join(ASKED)}|swabs\..*)$"), past[ASKED]])
    chains = Chains(record, at.neighbours)
    release_memory()
    beliefs = believe(chains, Queries(record, both))
    if at.neighbours:
        record.keep(hindcast, Hindcast.of(past, beliefs))
        record.keep(_latest, _on_last_day(at, chains, beliefs))
    del chains
    release_memory()
    return beliefs, Queries(record, past)


def beliefs_on_the_day(at: Queries) -> pd.DataFrame:
    """The answers for queries of one day, from the model's own pass if it has made one. `prone` is
    the term of the user's that most raises importation, if any does by much."""
    asked = at.table[["entity", "day"]]
    if len(asked.merge(at.record.view(_latest)[["entity", "day"]])) < len(asked):
        at.shared(_beliefs)
    return asked.merge(at.record.view(_latest), "left")


def _latest(record: Record) -> pd.DataFrame:
    return pd.DataFrame({"entity": [], "day": []}, dtype=np.int64)


def _on_last_day(at: Queries, chains: Chains, beliefs: Beliefs) -> pd.DataFrame:
    last = np.flatnonzero(at.day == at.day.max(initial=0))
    terms = chains.columns.of(Queries(at.record, at.table.iloc[last]))
    morning = np.searchsorted(beliefs.days, at.day[last])
    raised = terms.clip(0) * beliefs.theta[morning, rates.ON_IMPORTATION :][:, : terms.shape[1]]
    strongest = np.c_[np.full(len(last), _NOTABLE), raised].argmax(1)
    prone = np.array(["", *chains.columns.names])[strongest]
    answers = beliefs.answers.iloc[last].assign(
        entity=at.entity[last], day=at.day[last], prone=prone
    )
    return answers.drop_duplicates("entity")
