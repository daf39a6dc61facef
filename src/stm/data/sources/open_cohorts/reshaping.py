"""From each published file to our tables."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Tables = dict[str, pd.DataFrame]

_DAY = pd.Timedelta(days=1)


def kpc_ltach(file: Path) -> Tables:
    """Cultures, and a patient-by-day matrix each of floors and of rooms, in which 0 is absent."""
    published = _read_r(file)
    cultures = published["surv_df"].sort_values(["surv_date", "patient_id"])
    swabs = {
        "patient_id": cultures["patient_id"],
        "sampled_at": _dates(cultures["surv_date"]),
        "result": _results(cultures["result"] == 1),
    }
    traces = {"ward_id": "floor_trace", "room_id": "room_trace"}
    days = pd.DataFrame({name: published[trace].to_series() for name, trace in traces.items()})
    days = days[days["room_id"] > 0].rename_axis(["patient_id", "day"]).reset_index()
    return {"swabs": pd.DataFrame(swabs), "stays": _stays(days.assign(day=_dates(days["day"])))}


def neonatal_esbl(file: Path) -> Tables:
    """A row for each infant and day.

    Columns that count carriers, describe the interval between swabs or sum up the whole stay are
    left out, since they were filled in afterwards.
    """
    days = pd.read_csv(file, parse_dates=["date"]).rename(columns={"id": "patient_id"})
    days.columns = days.columns.str.replace(".", "_")
    swabbed = days[days["rectal_swab"] == 1]
    swabs = {
        "patient_id": swabbed["patient_id"],
        "sampled_at": swabbed["date"],
        "site": "rectal",
        "result": _results(swabbed["k_pneumoniae_colonised"] == 1),
    }
    on_entry = ["sex", "gestation_cat", "age_entry", "severe", "e_coli_colonised_entry"]
    daily = days.rename(columns={"date": "observed_at"})
    return {
        "swabs": pd.DataFrame(swabs),
        "stays": _stays(days[["patient_id"]].assign(day=days["date"], ward_id="NU")),
        "patients": days[["patient_id", *on_entry]].drop_duplicates(),
        "observations": daily.filter(regex="^(patient_id|observed_at|nurses_NU|.*_48hrs)$"),
    }


def cattle_o157(file: Path) -> Tables:
    """A row for each animal and sampling day, with the type that each of two samples grew."""
    samples = _read_r(file)["Ecoliepidata"]
    pen = samples["Group"].astype(str)
    where = pd.DataFrame(
        {
            "patient_id": "P" + pen + "-" + samples["Individual"].astype(str),
            "ward_id": "feedlot",
            "room_id": "pen " + pen,
        }
    )
    dates = _dates(samples["Time"])
    swabs = [
        where.assign(sampled_at=dates, site=site, result=_results(samples[column] != "-"))
        for site, column in {"rectal": "RAJ_PFGE", "stool": "Fecal_PFGE"}.items()
    ]
    stays = where.drop_duplicates().assign(start=dates.min(), end=dates.max() + _DAY)
    return {"swabs": pd.concat(swabs), "stays": stays}


def _read_r(file: Path) -> dict[str, Any]:
    import rdata

    return rdata.read_rda(file, default_encoding="ascii")


def _dates(day_numbers: pd.Series) -> pd.Series:
    return pd.Timestamp("2000-01-01") + day_numbers.astype(int) * _DAY


def _results(positive: pd.Series) -> Any:
    return np.where(positive, "positive", "negative")


def _stays(days: pd.DataFrame) -> pd.DataFrame:
    """A stay for each run of days in one place, from rows that are by patient and then `day`."""
    where = days.drop(columns="day")
    moved = (where != where.shift()).any(axis=1) | (days["day"].diff() != _DAY)
    dates = days["day"].groupby(moved.cumsum())
    return where[moved].assign(start=dates.min().array, end=dates.max().array + _DAY)
