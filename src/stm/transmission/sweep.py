"""One morning's pass over the last weeks: backwards through the evidence, then forwards.

Chains are coupled through their smoothed beliefs. What a chain says of those that could have
infected it is kept apart, as their `lift`, so that it never comes back to it as an echo.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from stm.data.record.entities import BED, PATIENT, ROOM, WARD
from stm.transmission import rates as at
from stm.transmission.chains import Rows

_jit: Any = partial(njit, error_model="numpy", no_cfunc_wrapper=True)
kernel = _jit(cache=True, nogil=True)
# What allocates nothing need not count references, which would cost more than its work.
in_place = _jit(cache=True, nogil=True, _nrt=False)
inlined = _jit(forceinline=True, no_cpython_wrapper=True, _nrt=False)

# The columns of `State.rows`. A chance is of being positive at the start of the row's day.
(
    PRIOR,  # given the subject's earlier results
    EVIDENCE,  # the likelihood ratio of the day's results
    LATER,  # that of the results from this day on
    SMOOTHED,
    GAIN,  # the chance of turning positive by the next day
    KEEP,  # and of staying so
    FADE,  # how much of the previous row's state outlasts the days between
    USUAL,  # what it fades to: importation, or a surface's background
    FACTOR,  # on a patient's hazard: their susceptibility, or a ward's level
    PULL,  # the slope of the log-likelihood in the hazard
    LIFT,
    LOAD,  # of a place: its carriers, weighted by their share of the day
    PEOPLE,
    DEMAND,  # the sum of its patients' pulls, or of a surface the slope in its own state
    OWN_BED,  # how much of a bed's, and a room's, contamination is the patient's own
    OWN_ROOM,
) = range(16)
WIDTH = 16


class State(NamedTuple):
    """Attributes:
    rows: `[rows, WIDTH]`.
    hazards: `[patient rows, routes]`.
    theta, covariance: of the parameters in `rates`.
    ward_level, ward_variance: by entity.
    """

    rows: np.ndarray
    hazards: np.ndarray
    theta: np.ndarray
    covariance: np.ndarray
    ward_level: np.ndarray
    ward_variance: np.ndarray


@inlined
def sigmoid(x: float) -> float:
    return 1 / (1 + np.exp(-x))


@inlined
def updated(chance: float, ratio: float) -> float:
    return chance * ratio / (chance * ratio + 1 - chance)


@inlined
def surface(kind: int) -> int:
    """The position in `SURFACES`."""
    return 0 if kind == BED else 1 if kind == ROOM else 2


@inlined
def importation(theta: np.ndarray, columns: np.ndarray) -> float:
    odds = theta[at.IMPORTATION] + theta[at.IMPORTATION_NOW]
    for k in range(len(columns)):
        odds += theta[at.ON_IMPORTATION + k] * columns[k]
    return sigmoid(odds)


@inlined
def settling(theta: np.ndarray, kind: int, columns: np.ndarray) -> tuple[float, float]:
    """What a subject's chance tends to while it is away or unused, and how fast."""
    if kind == PATIENT:
        return importation(theta, columns), np.exp(theta[at.CLEARANCE])
    decay, background = (
        np.exp(theta[at.DECAY + surface(kind)]),
        np.exp(theta[at.SURFACE_BACKGROUND]),
    )
    return background / (background + decay), decay


@inlined
def next_day(s: np.ndarray) -> float:
    return s[GAIN] + (s[KEEP] - s[GAIN]) * updated(s[PRIOR], s[EVIDENCE])


@kernel
def open_rows(rows: Rows, state: State, start: int, stop: int) -> None:
    """Set what a row keeps from the rates of the morning after it."""
    theta, none = state.theta, np.zeros(0, np.float32)
    for r in range(start, stop):
        s, kind, before = state.rows[r], rows.kind[r], rows.previous[r]
        s[EVIDENCE] = s[LATER] = s[FACTOR] = s[FADE] = 1
        columns = rows.columns[rows.patient[r]] if kind == PATIENT else none
        if kind != WARD and (before < 0 or rows.day[r] - rows.day[before] > 1):
            s[USUAL], speed = settling(theta, kind, columns)
            s[FADE] = 0 if before < 0 else np.exp(-speed * (rows.day[r] - rows.day[before] - 1))
        if kind == PATIENT:
            effect = 0.0
            for k in range(len(columns)):
                effect += theta[at.ON_SUSCEPTIBILITY + k] * columns[k]
            s[FACTOR] = np.exp(effect)
            for k in range(rows.links[r], rows.links[r + 1]):
                state.rows[rows.link[k], PEOPLE] += rows.share[k]


@kernel
def backward(rows: Rows, state: State, start: int, stop: int) -> None:
    values = state.rows
    for r in range(stop - 1, start - 1, -1):
        s, after = values[r], rows.following[r]
        if rows.kind[r] == WARD:
            continue
        s[LATER], s[PULL] = s[EVIDENCE], 0
        if 0 <= after < stop:
            later = _before_gap(values[after])
            off = 1 + s[GAIN] * (later - 1)
            on = 1 + s[KEEP] * (later - 1)
            now = updated(s[PRIOR], s[EVIDENCE])
            s[LATER] = min(max(s[EVIDENCE] * on / off, 1e-8), 1e8)
            s[PULL] = (1 - now) * (later - 1) * (1 - s[GAIN]) ** 2 / (now * on + (1 - now) * off)


@inlined
def _before_gap(s: np.ndarray) -> float:
    """A row's `LATER`, as evidence on the state of the day after the row before it."""
    if s[FADE] == 1:
        return s[LATER]
    drift = s[USUAL] * (1 - s[FADE])
    return (1 + (drift + s[FADE]) * (s[LATER] - 1)) / (1 + drift * (s[LATER] - 1))


@kernel
def forward(rows: Rows, state: State, starts: np.ndarray, today: int, returns: np.ndarray) -> None:
    """Args:
    starts: where each day of the window starts, and then where the last ends.
    returns: the daily factors by which the hospital's level, and a ward's, return to usual.
    """
    values, theta = state.rows, state.theta
    rate = np.exp(theta[: at.TRANSMISSION])
    keeps, cleaned = np.exp(-rate), sigmoid(theta[at.CLEANING])
    for number in range(len(starts) - 1):
        start, stop = starts[number], starts[number + 1]
        age = today - 1 - rows.day[start]
        level = np.exp(theta[at.TRANSMISSION] + theta[at.TRANSMISSION_NOW] * returns[0] ** age)
        for r in range(start, stop):
            s = values[r]
            s[LOAD] = s[DEMAND] = 0
            if rows.kind[r] == WARD:
                s[FACTOR] = np.exp(state.ward_level[rows.entity[r]] * returns[1] ** age)
                continue
            _carry_over(rows, values, r)
            for k in range(rows.links[r], rows.links[r + 1]):
                values[rows.link[k], LOAD] += rows.share[k] * s[SMOOTHED]
                values[rows.link[k], DEMAND] += rows.share[k] * s[PULL] * s[FACTOR]
        for r in range(start, stop):
            s, kind = values[r], rows.kind[r]
            if kind == PATIENT:
                here = level * (values[rows.ward[r], FACTOR] if rows.ward[r] >= 0 else 1)
                _expose(rows, state, r, rate, here)
                s[KEEP] = keeps[at.CLEARANCE]
            elif kind != WARD:
                hazard = rate[at.SURFACE_BACKGROUND] + rate[at.SHEDDING + surface(kind)] * s[LOAD]
                survives = cleaned if rows.vacated[r] else 1
                s[GAIN] = survives * hazard / (1 + hazard)
                s[KEEP] = s[GAIN] + (survives - s[GAIN]) * keeps[at.DECAY + surface(kind)]


@inlined
def _carry_over(rows: Rows, values: np.ndarray, r: int) -> None:
    s, before = values[r], rows.previous[r]
    s[PRIOR], s[LIFT] = s[USUAL] * (1 - s[FADE]), 0
    if before >= 0:
        s[PRIOR] += s[FADE] * next_day(values[before])
        later = _before_gap(s)
        held = updated(values[before, KEEP], later) - updated(values[before, GAIN], later)
        s[LIFT] = values[before, LIFT] * held * s[FADE]
    s[SMOOTHED] = updated(s[PRIOR], s[LATER])


@inlined
def _expose(rows: Rows, state: State, r: int, rate: np.ndarray, level: float) -> None:
    """A patient's hazard by route, and what those whom they could have infected say of them."""
    values, before = state.rows, rows.previous[r]
    s, hazards = values[r], state.hazards[rows.patient[r]]
    roommate = ward = bed = room = staff = slope = 0.0
    own_bed = values[before, OWN_BED] if before >= 0 else 0.0
    own_room = values[before, OWN_ROOM] if before >= 0 else 0.0
    s[OWN_BED] = s[OWN_ROOM] = 0
    for k in range(rows.links[r], rows.links[r + 1]):
        other, share = rows.link[k], rows.share[k]
        o, kind = values[other], rows.kind[other]
        carriers = max(o[LOAD] - share * s[SMOOTHED], 0)
        others = max(o[PEOPLE] - share, 1)
        pulls = level * (o[DEMAND] - share * s[PULL] * s[FACTOR])
        if kind == WARD:
            ward += share * carriers / others
            slope += share * rate[2] * pulls / others
            continue
        shedding = rate[at.SHEDDING + surface(kind)] * share
        slope += shedding * o[PULL]
        if kind != BED and kind != ROOM:
            staff += o[SMOOTHED]
            continue
        # A patient cannot catch it from what they have shed themselves.
        own = own_bed if kind == BED else own_room
        foreign = share * o[SMOOTHED] * (1 - own)
        now = updated(o[PRIOR], o[EVIDENCE])
        mine = shedding * s[SMOOTHED] / (rate[at.SURFACE_BACKGROUND] + shedding / share * o[LOAD])
        kept, gained = now * o[KEEP], (1 - now) * o[GAIN]
        own = (own * kept + mine * gained) / (kept + gained)
        if kind == BED:
            bed, s[OWN_BED] = bed + foreign, 0 if rows.vacated[other] else own
        else:
            room, s[OWN_ROOM] = room + foreign, own
            roommate += share * carriers / np.sqrt(others)
            slope += share * rate[1] * pulls / np.sqrt(others)
    factor, total = level * s[FACTOR], 0.0
    for route, exposure in enumerate((1.0 * rows.present[r], roommate, ward, bed, room, staff)):
        hazards[route] = factor * rate[route] * exposure
        total += hazards[route]
    s[GAIN] = total / (1 + total)
    s[LIFT] += slope * s[SMOOTHED] * (1 - s[SMOOTHED])
