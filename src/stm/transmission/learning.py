"""Learning the rates from each morning's results, by one Newton step on their likelihood.

This is an extended Kalman filter over the parameters, so it keeps their uncertainty and lets them
change. A result is scored given the subject's earlier results and the beliefs about its neighbours.
"""

import numpy as np

from stm.data.record.entities import PATIENT
from stm.transmission import rates as at
from stm.transmission.chains import Rows, Swabs
from stm.transmission.sweep import (
    EVIDENCE,
    FADE,
    GAIN,
    KEEP,
    LOAD,
    PRIOR,
    USUAL,
    State,
    inlined,
    kernel,
    sigmoid,
    surface,
    updated,
)

_LONGEST_LOOK_BACK, _FORGOTTEN = 400, 0.02
_LONGEST_STEP = 1.0


@inlined
def sensitivity(theta: np.ndarray, kind: int, site: int) -> float:
    odds = theta[at.SENSITIVITY if kind == PATIENT else at.SURFACE_SENSITIVITY]
    return sigmoid(odds + (theta[at.SITES + site] if site >= 0 else 0))


@kernel
def slopes(
    rows: Rows,
    state: State,
    r: int,
    weight: float,
    today: int,
    returns: np.ndarray,
    out: np.ndarray,
) -> float:
    """Add to `out` the slopes, in each parameter, of `weight` times the chance on the day after
    row `r`. Returns its slope in the level of the patient's ward."""
    theta, kind, in_ward = state.theta, rows.kind[r], 0.0
    least, age = _FORGOTTEN * abs(weight), today - 1 - rows.day[r]
    recent, recent_here = returns[0] ** age, returns[1] ** age
    for _ in range(_LONGEST_LOOK_BACK):
        s = state.rows[r]
        now = updated(s[PRIOR], s[EVIDENCE])
        if kind == PATIENT:
            hazards, total = state.hazards[rows.patient[r]], 0.0
            by_hazard = weight * (1 - now) * (1 - s[GAIN]) ** 2
            for route in range(len(hazards)):
                out[route] += by_hazard * hazards[route]
                total += by_hazard * hazards[route]
            out[at.TRANSMISSION] += total
            out[at.TRANSMISSION_NOW] += total * recent
            in_ward += total * recent_here
            if len(out) > at.ON_SUSCEPTIBILITY:
                for k in range(rows.columns.shape[1]):
                    out[at.ON_SUSCEPTIBILITY + k] += total * rows.columns[rows.patient[r], k]
            out[at.CLEARANCE] -= weight * now * s[KEEP] * (1 - s[KEEP])
        else:
            own, background = surface(kind), np.exp(theta[at.SURFACE_BACKGROUND])
            shed, decay = np.exp(theta[at.SHEDDING + own]) * s[LOAD], np.exp(theta[at.DECAY + own])
            by_hazard = weight * (1 - now * np.exp(-decay)) * s[GAIN] / (1 + background + shed)
            out[at.SURFACE_BACKGROUND] += by_hazard * background / (background + shed)
            out[at.SHEDDING + own] += by_hazard * shed / (background + shed)
            out[at.DECAY + own] -= weight * now * (s[KEEP] - s[GAIN]) * decay
            if rows.vacated[r]:
                following = s[GAIN] + (s[KEEP] - s[GAIN]) * now
                out[at.CLEANING] += weight * following * (1 - sigmoid(theta[at.CLEANING]))
        weight *= (s[KEEP] - s[GAIN]) * s[EVIDENCE] / (1 + s[PRIOR] * (s[EVIDENCE] - 1)) ** 2
        weight = _through_gap(rows, state, r, weight, recent, out)
        if abs(weight) <= least or rows.previous[r] < 0:
            break
        days, r = rows.day[r] - rows.day[rows.previous[r]], rows.previous[r]
        recent, recent_here = recent * returns[0] ** days, recent_here * returns[1] ** days
    return in_ward


@inlined
def _through_gap(
    rows: Rows, state: State, r: int, weight: float, recent: float, out: np.ndarray
) -> float:
    """Add the slopes of a row's prior in what it faded to, and return the weight that is left."""
    s = state.rows[r]
    if s[FADE] == 1:
        return weight
    by_odds = weight * (1 - s[FADE]) * s[USUAL] * (1 - s[USUAL])
    speed = at.CLEARANCE if rows.kind[r] == PATIENT else at.DECAY + surface(rows.kind[r])
    if s[FADE] > 0:
        out[speed] += weight * (s[PRIOR] - s[USUAL]) * np.log(s[FADE])
    if rows.kind[r] == PATIENT:
        out[at.IMPORTATION] += by_odds
        out[at.IMPORTATION_NOW] += by_odds * recent
        for k in range(rows.columns.shape[1] if len(out) > at.ON_IMPORTATION else 0):
            out[at.ON_IMPORTATION + k] += by_odds * rows.columns[rows.patient[r], k]
    else:
        out[at.SURFACE_BACKGROUND] += by_odds
        out[speed] -= by_odds
    return weight * s[FADE]


@kernel
def drift(state: State, priors: np.ndarray, days: int) -> None:
    """Let time pass: levels return towards usual, and everything grows less certain."""
    theta, covariance = state.theta, state.covariance
    half_life = np.minimum(priors[:, 2], 2 * np.log(2) * at.DRIFT_DAYS)
    kept = np.exp2(-days / half_life)
    noise = priors[:, 1] ** 2 * (1 - kept**2)
    for i in range(len(theta)):
        theta[i] = priors[i, 0] + kept[i] * (theta[i] - priors[i, 0])
        for j in range(len(theta)):
            covariance[i, j] *= kept[i] * kept[j]
        covariance[i, i] += noise[i]
    state.ward_level[:] *= kept[-1]
    state.ward_variance[:] = state.ward_variance * kept[-1] ** 2 + noise[-1]


@kernel
def learn(
    rows: Rows, swabs: Swabs, state: State, start: int, stop: int, today: int, returns: np.ndarray
) -> None:
    """From the results `start` to `stop`, which the state's evidence holds."""
    theta, size, wards = state.theta, len(state.theta), len(state.ward_level)
    score, information = np.zeros(size), np.zeros((size, size))
    ward_score, ward_information, crossed = (
        np.zeros(wards),
        np.zeros(wards),
        np.zeros((wards, size)),
    )
    slope, false = np.zeros(size), sigmoid(theta[at.FALSE_POSITIVES])
    for k in range(start, stop):
        r, site = swabs.row[k], swabs.site[k]
        if site == at.CULTURED:
            continue
        carried, found = state.rows[r, PRIOR], sensitivity(theta, rows.kind[r], site)
        chance = false + carried * (found - false)
        slope[:] = 0
        own = at.SENSITIVITY if rows.kind[r] == PATIENT else at.SURFACE_SENSITIVITY
        slope[own] = carried * found * (1 - found)
        if site >= 0:
            slope[at.SITES + site] = slope[own]
        slope[at.FALSE_POSITIVES] = (1 - carried) * false * (1 - false)
        recent = returns[0] ** (today - 1 - rows.day[r])
        weight, in_ward = _through_gap(rows, state, r, found - false, recent, slope), 0.0
        before = rows.previous[r]
        if before >= 0:
            in_ward = slopes(rows, state, before, weight, today, returns, slope)
        surprise = (swabs.positive[k] - chance) / (chance * (1 - chance))
        # The expected information alone would let a burst of unlikely positives overshoot.
        curvature = (surprise**2 + 1 / (chance * (1 - chance))) / 2
        for i in range(size):
            if slope[i] != 0:
                score[i] += surprise * slope[i]
                for j in range(size):
                    information[i, j] += curvature * slope[i] * slope[j]
        if in_ward != 0 and rows.ward[before] >= 0:
            ward = rows.entity[rows.ward[before]]
            ward_score[ward] += surprise * in_ward
            ward_information[ward] += curvature * in_ward**2
            for i in range(size):
                crossed[ward, i] += curvature * in_ward * slope[i]
    # The wards' levels are eliminated first, so that no surprise is spent twice.
    informed = np.flatnonzero(ward_information)
    for ward in informed:
        variance = 1 / (1 / state.ward_variance[ward] + ward_information[ward])
        state.ward_variance[ward] = variance
        score -= crossed[ward] * (variance * ward_score[ward])
        information -= np.outer(crossed[ward], crossed[ward] * variance)
    state.covariance[:] = np.linalg.solve(
        np.eye(size) + state.covariance @ information, state.covariance
    )
    step = state.covariance @ score
    step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
    theta += step
    for ward in informed:
        change = state.ward_variance[ward] * (ward_score[ward] - crossed[ward] @ step)
        state.ward_level[ward] += min(max(change, -_LONGEST_STEP), _LONGEST_STEP)
