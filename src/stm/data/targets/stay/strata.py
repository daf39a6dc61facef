"""The ward-stay study's strata. A kind of positive is judged against all the negatives."""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.names import each_name, specimen_group
from stm.data.privacy import LEAST_PATIENTS
from stm.data.record.record import Record
from stm.data.sources.resistance.narrowing import Narrowing
from stm.settings import Target

_LENGTHS = {"0-4": 5, "5-10": 11, "11-50": 51, "51-100": 101, "over 100": np.inf}
_MOST_KINDS = 10
_MDR_SPECIES = 3


def stay_strata(
    record: Record, target: Target, label: Floats, hospital_days: Floats, grown: pd.Series
) -> dict[str, np.ndarray]:
    """Flags for each stay. `grown` maps the rows of `record.swabs` behind a positive to it."""
    band = np.searchsorted(list(_LENGTHS.values()), hospital_days, side="right")
    strata = {
        f"stratum_length_of_stay: {name} days": band == number
        for number, name in enumerate(_LENGTHS)
        if (band == number).any()
    }
    found = _findings(record, target, grown)
    for column, kind, most in (
        ("species", "species", _MOST_KINDS),
        ("specimen", "specimen", _MOST_KINDS),
        ("profile", "profile", _MOST_KINDS),
        ("mdr_species", "profile", _MDR_SPECIES),
    ):
        kinds = found.dropna(subset=column).groupby(column)
        stays = kinds["ward_stay"].unique()[kinds["patient"].nunique() >= LEAST_PATIENTS]
        for name in sorted(stays.index, key=lambda name: -len(stays[name]))[:most]:
            strata[f"stratum_{kind}: {name}"] = _with_negatives(label, stays[name])
    return strata


def _with_negatives(label: Floats, positives: Ints) -> np.ndarray:
    flags = label == 0
    flags[positives] = True
    return flags


def _findings(record: Record, target: Target, grown: pd.Series) -> pd.DataFrame:
    cohort = record.cohort
    narrowing = Narrowing(
        cohort,
        target.organisms,
        target.sites,
        target.profile,
        target.rule,
        target.count_intermediate,
    )
    swab = record.source_rows[grown.index]
    found = narrowing.targets().merge(pd.DataFrame({"swab": swab, "ward_stay": grown.to_numpy()}))
    site, species = cohort.swabs["site"].iloc[found["swab"]], found["species"]
    profile = found["profile"].replace({"XDR": "MDR", "PDR": "MDR"})
    return found.assign(
        patient=cohort.swabs["patient_id"].to_numpy()[found["swab"]],
        specimen=each_name(site, lambda name: specimen_group(name) or "other"),
        profile=profile,
        mdr_species=("MDR " + species).where(profile == "MDR"),
    )
