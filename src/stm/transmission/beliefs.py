"""The beliefs of each morning, from the results that were known by then."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.data.features.blocks import Queries
from stm.data.record.entities import PATIENT, WARD
from stm.transmission import rates as at
from stm.transmission.chains import Chains, Rows, Swabs
from stm.transmission.learning import drift, learn, sensitivity, slopes
from stm.transmission.sweep import (
    EVIDENCE,
    FADE,
    GAIN,
    KEEP,
    LIFT,
    LOAD,
    PEOPLE,
    PRIOR,
    USUAL,
    WIDTH,
    State,
    backward,
    forward,
    inlined,
    kernel,
    next_day,
    open_rows,
    settling,
    sigmoid,
)

WINDOW_DAYS = (14, 120)
WINDOW_ROWS = 30_000
"""Each morning revisits the days that hold this many rows, so cost is linear in the days."""

ANSWERS = (
    "positive",
    "carrier",
    "lift",
    "hazard",
    *(f"by_{route}" for route in at.ROUTES),
    "imported",
    "ward_level",
    "ward_share",
    "room_load",
)


class Asked(NamedTuple):
    """Queries by day. `row`, `ward` and `room` are the last rows before it, or -1."""

    day: np.ndarray
    kind: np.ndarray
    row: np.ndarray
    ward: np.ndarray
    room: np.ndarray
    site: np.ndarray
    columns: np.ndarray


class Beliefs(NamedTuple):
    """Attributes:
    answers: for each query, the chance of a `positive` swab and of being a `carrier`; how much of
        that is `lift`, from those whom the subject could have infected; a patient's latest daily
        `hazard`; how much of the chance came `by_` each route, or was `imported`; the log of their
        `ward_level`; and the carriers believed to be on the ward and in the room.
    days, theta, spread: the parameters on each morning that was asked about or had news.
    """

    answers: pd.DataFrame
    days: np.ndarray
    theta: np.ndarray
    spread: np.ndarray


def believe(chains: Chains, queries: Queries, priors: np.ndarray | None = None) -> Beliefs:
    """Args:
    priors: in place of `prior_table()`. With no spread, the rates are taken as known.
    """
    priors = at.prior_table() if priors is None else priors
    order = np.argsort(queries.day, kind="stable")
    last = [
        chains.last_rows(codes, queries.day)
        for codes in (queries.entity, queries.ward, queries.room)
    ]
    arrays = (queries.day, queries.kind, *last, chains.usual_sites(queries))
    asked = Asked._make(
        [*(each[order].astype(np.int32) for each in arrays), chains.columns.of(queries)[order]]
    )
    rows, wards = chains.rows, np.count_nonzero(queries.record.entities.kind == WARD)
    state = State(
        np.zeros((len(rows.day), WIDTH), np.float32),
        np.zeros((len(rows.columns), len(at.ROUTES)), np.float32),
        priors[:-1, 0].copy(),
        np.diag(priors[:-1, 1] ** 2),
        np.zeros(wards),
        np.full(wards, priors[-1, 1] ** 2 + 1e-12),
    )
    # Every morning is worked through, so that no answer depends on what else is asked.
    mornings = np.unique(np.r_[rows.day + 1, chains.swabs.known])
    days = np.union1d(mornings[mornings <= asked.day.max(initial=0)], asked.day).astype(np.int32)
    answers = np.zeros((len(order), len(ANSWERS)), np.float32)
    theta, spread = _mornings(
        rows, chains.swabs, asked, state, priors, days, np.isin(days, mornings), answers
    )
    answers[order] = answers.copy()
    return Beliefs(pd.DataFrame(answers, columns=ANSWERS, copy=False), days, theta, spread)


@kernel
def _mornings(
    rows: Rows,
    swabs: Swabs,
    asked: Asked,
    state: State,
    priors: np.ndarray,
    days: np.ndarray,
    has_news: np.ndarray,
    answers: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    returns = np.exp2(-1 / np.array([priors[at.TRANSMISSION_NOW, 2], priors[-1, 2]]))
    history = np.empty((2, len(days), len(state.theta)))
    starts = np.zeros(len(days) + 1, np.int64)
    opened = reported = answered = count = 0
    yesterday = days[0] if len(days) else 0
    for number, today in enumerate(days):
        if has_news[number]:
            drift(state, priors, today - yesterday)
            yesterday, stop = today, np.searchsorted(rows.day, today)
            if stop > opened:
                open_rows(rows, state, opened, stop)
                opened, count = stop, count + 1
                starts[count] = stop
                forward(rows, state, starts[count - 1 : count + 1], today, returns)
            first = max(count - 1, 0)
            while first > 0:
                age = today - rows.day[starts[first - 1]]
                if age > WINDOW_DAYS[1] or (
                    age > WINDOW_DAYS[0] and stop - starts[first] > WINDOW_ROWS
                ):
                    break
                first -= 1
            news = np.searchsorted(swabs.known, today, side="right")
            if news > reported:
                _weigh(rows, swabs, state, reported, news, starts[first])
                backward(rows, state, starts[first], stop)
                forward(rows, state, starts[first : count + 1], today, returns)
                learn(rows, swabs, state, reported, news, today, returns)
                reported = news
        history[0, number], history[1, number] = (
            state.theta,
            np.sqrt(np.abs(np.diag(state.covariance))),
        )
        slope = np.zeros(at.SITES)
        while answered < len(asked.day) and asked.day[answered] == today:
            _answer(rows, state, asked, answered, returns, slope, answers[answered])
            answered += 1
    return history[0], history[1]


@kernel
def _weigh(rows: Rows, swabs: Swabs, state: State, start: int, stop: int, window: int) -> None:
    false = sigmoid(state.theta[at.FALSE_POSITIVES])
    for k in range(start, stop):
        r = swabs.row[k]
        found = sensitivity(state.theta, rows.kind[r], swabs.site[k])
        ratio = found / false if swabs.positive[k] else (1 - found) / (1 - false)
        state.rows[r, EVIDENCE] = min(max(state.rows[r, EVIDENCE] * ratio, 1e-6), 1e6)
        # A result that took longer than the window still reaches its own subject.
        while 0 <= rows.following[r] < window:
            s = state.rows[rows.following[r]]
            s[PRIOR] = s[USUAL] * (1 - s[FADE]) + s[FADE] * next_day(state.rows[r])
            r = rows.following[r]


@inlined
def _lifted(chance: float, lift: float) -> float:
    """A lift is exact for one infected neighbour. Several can add up to more than is left."""
    room = 1 - chance if lift > 0 else chance
    return chance + lift / (1 + abs(lift / (room + 1e-9)) ** 3) ** (1 / 3)


@kernel
def _answer(
    rows: Rows,
    state: State,
    asked: Asked,
    k: int,
    returns: np.ndarray,
    slope: np.ndarray,
    out: np.ndarray,
) -> None:
    theta, kind, r, today = state.theta, asked.kind[k], asked.row[k], asked.day[k]
    if kind == WARD:
        r = -1
    usual, speed = settling(theta, kind, asked.columns[k])
    carrier, lift, fade, slope[:] = usual, 0.0, 0.0, 0
    if r >= 0:
        s, fade = state.rows[r], np.exp(-speed * (today - 1 - rows.day[r]))
        alone = usual * (1 - fade) + fade * next_day(s)
        carrier = _lifted(alone, s[LIFT] * (s[KEEP] - s[GAIN]) * fade)
        lift, out[3] = carrier - alone, s[GAIN] * (today - 1 == rows.day[r])
        if kind == PATIENT:
            slopes(rows, state, r, fade, today, returns, slope)
    false = sigmoid(theta[at.FALSE_POSITIVES])
    out[0] = false + carrier * (sensitivity(theta, kind, asked.site[k]) - false)
    out[1], out[2], out[4:10] = carrier, lift, slope[:6]
    out[10] = slope[at.IMPORTATION] + (1 - fade) * usual * (kind == PATIENT)
    ward, room = asked.ward[k], asked.room[k]
    if ward >= 0:
        out[11] = state.ward_level[rows.entity[ward]]
        out[12] = state.rows[ward, LOAD] / max(state.rows[ward, PEOPLE], 1)
    if room >= 0 and rows.day[room] == today - 1:
        out[13] = state.rows[room, LOAD]
