"""The model's parameters, and what is believed of them before any result."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit


class Prior(NamedTuple):
    """Normal on the log of a rate, or on the log-odds of a chance.

    Attributes:
        half_life: in days, of a level that wanders and returns. The others only drift.
    """

    centre: float
    spread: float
    half_life: float = np.inf


ROUTES = ("background", "roommate", "ward", "bed", "room", "staff")
SURFACES = ("bed", "room", "staff")
MAX_COLUMNS, MAX_SITES = 12, 8
CULTURED = -2
"""In place of a site. Only a culture's positives are seen, so it says nothing of the rates."""
DRIFT_DAYS = 1500.0
"""Over this many days, a rate drifts by as much as its prior allows."""

PRIORS = {
    # A patient's daily hazard, for each unit of exposure.
    "background": Prior(np.log(0.003), 1.05),
    "roommate": Prior(np.log(0.015), 0.8),
    "ward": Prior(np.log(0.012), 0.9),
    "bed": Prior(np.log(0.008), 0.7),
    "room": Prior(np.log(0.006), 0.7),
    "staff": Prior(np.log(0.005), 0.7),
    "importation": Prior(logit(0.12), 0.9),
    "clearance": Prior(np.log(0.015), 0.9),
    "sensitivity": Prior(logit(0.8), 0.5),
    "false_positives": Prior(logit(0.008), 0.55),
    "surface_sensitivity": Prior(logit(0.65), 0.5),
    "surface_background": Prior(np.log(0.003), 1.05),
    "surviving_cleaning": Prior(logit(0.4), 0.65),
    **{
        f"{name}_shedding": Prior(np.log(rate), 0.65)
        for name, rate in zip(SURFACES, (0.15, 0.06, 0.15), strict=True)
    },
    **{
        f"{name}_decay": Prior(np.log(rate), 0.5)
        for name, rate in zip(SURFACES, (0.1, 0.1, 0.7), strict=True)
    },
    # Factors on every route, and on the odds of importation.
    "transmission": Prior(0, 0.5),
    "transmission_now": Prior(0, 0.4, 30),
    "importation_now": Prior(0, 0.25, 30),
}
WARD_NOW = Prior(0, 0.4, 30)
COLUMN, SITE = Prior(0, 0.2), Prior(0, 0.5)

_at = list(PRIORS).index
IMPORTATION, CLEARANCE, SENSITIVITY = map(_at, ("importation", "clearance", "sensitivity"))
FALSE_POSITIVES, SURFACE_SENSITIVITY = map(_at, ("false_positives", "surface_sensitivity"))
SURFACE_BACKGROUND, CLEANING = map(_at, ("surface_background", "surviving_cleaning"))
SHEDDING, DECAY, TRANSMISSION = map(_at, ("bed_shedding", "bed_decay", "transmission"))
TRANSMISSION_NOW, IMPORTATION_NOW = map(_at, ("transmission_now", "importation_now"))
# Then come the sites' effects on sensitivity, and the columns' on importation and susceptibility.
SITES = len(PRIORS)
ON_IMPORTATION = SITES + MAX_SITES
ON_SUSCEPTIBILITY = ON_IMPORTATION + MAX_COLUMNS


_CHANCES = ("importation", "sensitivity", "false_positives", "surface_sensitivity")


def named(theta: np.ndarray) -> dict[str, float]:
    """Parameters as daily rates and as chances, with the routes at their usual level."""
    values = dict(zip(PRIORS, theta.tolist(), strict=False))
    values |= {route: values[route] + values["transmission"] for route in ROUTES}
    return {
        name: float(expit(value) if name in (*_CHANCES, "surviving_cleaning") else np.exp(value))
        for name, value in values.items()
    }


def prior_table() -> np.ndarray:
    """Each parameter's centre, spread and half-life, and lastly those of a ward's level."""
    return np.array([*PRIORS.values(), *[SITE] * MAX_SITES, *[COLUMN] * 2 * MAX_COLUMNS, WARD_NOW])
