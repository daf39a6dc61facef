"""What a report says about a cohort: counts and a timeline, with no ids and of bounded size."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stm.data.privacy import LEAST_PATIENTS, grid_for, is_record_number, patients_of, rounded

if TYPE_CHECKING:
    from stm.data.cohort.cohort import Cohort
    from stm.data.targets.task import Task

_BINS = 110
_FEATURES = 20
_CATEGORIES = 6


def summarise(task: Task) -> dict[str, Any]:
    """The cohort's sizes, its targets' characteristics by label, and their timeline, as JSON."""
    rows = task.rows.assign(owner=task.owners).iloc[task.labelled].reset_index(drop=True)
    return {
        "shifted_dates": task.cohort.origin.shifted_dates,
        "sizes": _sizes(task.cohort),
        "targets": len(rows),
        "positives": int(rows["label"].sum()),
        "subjects": [rows["entity"][side].nunique() for side in _sides(rows)],
        "unlabelled": len(task.rows) - len(rows),
        "characteristics": list(_characteristics(rows, task.cohort)),
        "timeline": _timeline(rows) if len(rows) else None,
    }


def _sizes(cohort: Cohort) -> dict[str, int]:
    place = ["ward_id", "room_id", "bed_id"]
    places = pd.concat([cohort.swabs[place], cohort.stays[place]]).drop_duplicates()
    sizes = {
        "patient": pd.concat([cohort.swabs["patient_id"], cohort.stays["patient_id"]]).nunique(),
        "ward": places["ward_id"].nunique(),
        "room": len(places.dropna(subset="room_id").drop_duplicates(place[:2])),
        "bed": places["bed_id"].notna().sum(),
        "stay": len(cohort.stays),
        "laboratory row": len(cohort.swabs),
        "staff member": cohort.contacts["staff_id"].nunique(),
    }
    return {name: int(size) for name, size in sizes.items() if size}


def _sides(rows: pd.DataFrame) -> list[pd.Series]:
    return [rows["label"].notna(), rows["label"] == 0, rows["label"] == 1]


def _characteristics(rows: pd.DataFrame, cohort: Cohort) -> Iterator[dict[str, Any]]:
    """Table 1: each entry holds a value for all targets, the negative ones and the positive."""
    sides = _sides(rows)
    is_patient = rows["subject"] == "patient"

    def counted(heading: str, name: str, member: pd.Series) -> Iterator[dict[str, Any]]:
        if member.any():
            counts = [int((member & side).sum()) for side in sides]
            among = [
                int((side & is_patient if heading == "Patient" else side).sum()) for side in sides
            ]
            yield {"heading": heading, "name": name, "counts": counts, "among": among}

    def described(heading: str, name: str, values: pd.Series) -> Iterator[dict[str, Any]]:
        if values.dtype.kind == "f":
            if values.notna().any():
                quartiles = [_quartiles(values, rows["owner"], side) for side in sides]
                yield {"heading": heading, "name": name, "quartiles": quartiles}
            return
        values = values.groupby(values.str.lower()).transform("first")
        subjects = patients_of(values, rows["owner"]).sort_values(ascending=False, kind="stable")
        common = subjects.index[subjects >= LEAST_PATIENTS][:_CATEGORIES]
        for value in common:
            yield from counted(heading, f"{name}: {value}", values == value)
        yield from counted(heading, f"{name}: other", values.notna() & ~values.isin(common))

    for subject in ("patient", "bed", "room"):
        yield from counted("Kind", subject, rows["subject"] == subject)
    yield from counted("History", "never positive before", rows["stratum_never_positive"] == 1)
    yield from counted("History", "known carrier", rows["stratum_known_carrier"] == 1)
    yield from described("Sampling", "condition", rows["condition"].astype("str"))
    for moment in ("before", "after"):
        yield from counted("Sampling", f"{moment} cleaning", rows["cleaning"] == moment)

    patients = cohort.patients.drop_duplicates("patient_id").set_index("patient_id")
    for name in cohort.features["patients"][:_FEATURES]:
        if not _identifies(patients[name]):
            values = rows["subject_id"].map(patients[name]).where(is_patient)
            yield from described("Patient", name, values)
            yield from counted("Patient", f"{name}: missing", is_patient & values.isna())


def _quartiles(values: pd.Series, owners: pd.Series, side: pd.Series) -> list[float] | None:
    """Rounded, since a quartile is often one patient's own value."""
    known = side & values.notna()
    if owners[known].nunique() < LEAST_PATIENTS:
        return None
    shared = patients_of(values, owners) >= LEAST_PATIENTS
    step = grid_for(values.std(ddof=0) or 1)
    return [
        float(value) if shared.get(value, False) else rounded(value, step)
        for value in values[known].quantile([0.25, 0.5, 0.75])
    ]


def _identifies(feature: pd.Series) -> bool:
    numbered = feature.dtype.kind == "f" and is_record_number(feature.to_numpy(), feature.index)
    return str(feature.name).endswith("_id") or numbered


def _timeline(rows: pd.DataFrame) -> dict[str, Any]:
    """Targets in periods of whole weeks, long enough to hold five subjects on average."""
    first, label = int(rows["day"].min()), rows["label"].to_numpy(dtype=int)
    day = rows["day"].to_numpy(dtype=int) - first
    span = int(day.max()) + 1
    visits = len(rows.assign(week=day // 7).drop_duplicates(["owner", "week"]))
    width = 7 * -(-span // (7 * int(np.clip(visits // LEAST_PATIENTS, 1, _BINS))))
    periods = -(-span // width)
    return {
        "start": str(np.datetime64(first, "D")),
        "days": span,
        "period_days": width,
        "negative": np.bincount(day[label == 0] // width, minlength=periods).tolist(),
        "positive": np.bincount(day[label == 1] // width, minlength=periods).tolist(),
    }
