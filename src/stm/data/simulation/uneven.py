"""Random cohorts that are uneven in ways that one simulated hospital never is, for pretraining."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stm.data.simulation.hospital import ROUTES, Hospital
from stm.data.simulation.randomised import random_hospital
from stm.data.simulation.simulation import Simulation


@dataclass(frozen=True, eq=False)
class RandomCohort:
    """Units that are screened alike, in one set of tables. An id starts with its unit's number."""

    units: list[Simulation]
    tables: dict[str, pd.DataFrame]

    def swab_chance(self, ids: np.ndarray, times: np.ndarray) -> np.ndarray:
        """`Truth.swab_chance`, for the ids in these tables. It knows nothing of any selection."""
        text, chance = pd.Series(ids, dtype="str"), np.zeros(len(ids))
        for number, unit in enumerate(self.units):
            own = (text.str[0] == str(number)).to_numpy(bool)
            chance[own] = unit.truth.swab_chance(text[own].str[1:], times[own])
        return chance


def random_cohort(rng: np.random.Generator) -> RandomCohort:
    """Some have units with rates of their own, and some lack stays, not at random."""
    hospitals = [random_hospital(rng)]
    if hospitals[0].beds <= 30 and rng.random() < 0.25:
        hospitals += [_sister(hospitals[0], rng) for _ in range(rng.integers(1, 3))]
    units = [Simulation(hospital, int(rng.integers(2**31))) for hospital in hospitals]
    tables = {
        name: pd.concat(
            [_numbered(unit.tables[name], k) for k, unit in enumerate(units)], ignore_index=True
        )
        for name in units[0].tables
    }
    if "stays" in tables and "patient_id" in tables["swabs"] and rng.random() < 0.08:
        # Records are kept differently for carriers: more fully, or in another system.
        swabs, stays = tables["swabs"], tables["stays"]
        carriers = swabs["patient_id"][
            (swabs["subject"] == "patient") & (swabs["result"] == "positive")
        ]
        patients = stays["patient_id"].drop_duplicates()
        lost = patients.isin(carriers) == (rng.random() < 0.3)
        lost &= rng.random(len(patients)) < rng.uniform(0.3, 1)
        tables["stays"] = stays[~stays["patient_id"].isin(patients[lost])]
    return RandomCohort(units, tables)


def selected(cohort: RandomCohort, rng: np.random.Generator) -> RandomCohort:
    """The cohort as a study might keep it, with patients or swabs left out for their results."""
    tables, swabs = dict(cohort.tables), cohort.tables["swabs"]
    if "patient_id" not in swabs:
        return cohort
    patient = swabs["patient_id"].where(swabs["subject"] == "patient")
    day, positive = swabs["sampled_at"].dt.floor("D"), swabs["result"] == "positive"
    first = day == day.groupby(patient).transform("min")
    design = rng.integers(3)
    if design == 2:
        # Targeted swabbing: first and later swabs each keep their own share of either result.
        kept = rng.uniform(0.15, 1.6, 4)[2 * first.to_numpy(int) + positive.to_numpy(int)]
        occasion = swabs.groupby([patient, day], dropna=False).ngroup()
        tables["swabs"] = swabs[patient.isna() | (rng.random(len(swabs))[occasion] < kept)]
        return RandomCohort(cohort.units, tables)
    # An acquisition study drops those positive on entry; a case series, the never positive.
    everyone = patient.dropna().drop_duplicates()
    dropped = (
        everyone.isin(patient[first & positive]) if design else ~everyone.isin(patient[positive])
    )
    dropped &= rng.random(len(everyone)) < rng.uniform(0.5, 1.2 if design else 0.9)
    for name, table in tables.items():
        if "patient_id" in table:
            tables[name] = table[~table["patient_id"].isin(everyone[dropped])]
    return RandomCohort(cohort.units, tables)


def _sister(hospital: Hospital, rng: np.random.Generator) -> Hospital:
    spread, imported, stay = np.exp(rng.normal(0, [0.9, 0.7, 0.4]))
    rates = [f"{route}_rate" for route in (*ROUTES, "background")]
    return hospital.changed(
        importation=min(hospital.importation * imported, 0.7),
        stay_days=max(hospital.stay_days * stay, 2),
        **{name: getattr(hospital, name) * spread for name in rates},
    )


def _numbered(table: pd.DataFrame, number: int) -> pd.DataFrame:
    return table.assign(
        **{name: str(number) + table[name] for name in table if name.endswith("_id")}
    )
