"""The model of hidden carriage when it is told a simulated hospital's own rates."""

import numpy as np
from scipy.special import logit

from stm.data.simulation import Hospital
from stm.transmission import rates


def true_priors(hospital: Hospital) -> np.ndarray:
    """The effects of the patients' columns are still learnt, and hidden differences stay hidden."""
    h, table = hospital, rates.prior_table()
    # The simulator's rates are for a patient who is not on antibiotics.
    usual = 1 + h.antibiotic_share * (h.antibiotic_effect - 1)
    logs = {route: usual * getattr(h, f"{route}_rate", 0) for route in rates.ROUTES}
    logs |= {f"{name}_shedding": getattr(h, f"{name}_shedding") for name in rates.SURFACES}
    logs |= {"bed_decay": 1 / h.surface_days, "room_decay": 1 / h.surface_days}
    logs |= {"staff_decay": -np.log(max(1 - 1 / h.staff_days, 0.01))}
    logs |= {"clearance": 1 / h.carriage_days, "surface_background": 0}
    odds = {name: getattr(h, name) for name in ("importation", "sensitivity", "false_positives")}
    odds |= {"surface_sensitivity": h.surface_sensitivity}
    odds |= {"surviving_cleaning": 1 - h.cleaning_efficacy}
    known = {name: np.log(value + 1e-5) for name, value in logs.items()}
    known |= {name: logit(np.clip(value, 1e-4, 1 - 1e-4)) for name, value in odds.items()}
    table[: len(rates.PRIORS), 0] = [known.get(name, 0) for name in rates.PRIORS]
    table[: rates.ON_IMPORTATION, 1] = table[-1, 1] = 0
    return table
