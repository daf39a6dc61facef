"""Whether a list's reasons are faithful: `python -m benchmarks.reasons` prints how often removing
the stated cause lowers a selected patient's risk more than removing any other."""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from stm.data import Cohort, simulate
from stm.data.record.entities import BED, ROOM, STAFF, WARD
from stm.data.record.export_day import list_day
from stm.data.record.exposure import exposure, presence
from stm.explain.reasons import CAUSES, Reasons
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.screening import one_list, risks_of, screening_rows

MODELS = ("transmission", "stm_gnn_pretrained")
_LINKS = {"room": (ROOM, BED), "ward": (WARD,), "staff": (STAFF,)}


def _swabs_without(cohort: Cohort, patient: str, cause: str, today: pd.Timestamp) -> Cohort:
    swabs, own = cohort.swabs, cohort.swabs["patient_id"] == patient
    if cause == "earlier_positive":
        swabs = swabs[~(own & (swabs["result"] == 1))]
    elif cause == "imported":  # Enough negatives on arrival rule it out.
        stays = cohort.stays.query("patient_id == @patient and start <= @today").sort_values(
            "start"
        )
        arrived = stays["start"][stays["start"] != stays["end"].shift()].iloc[-1]
        arrived = min(arrived, today - pd.Timedelta(days=1))
        reported = arrived - pd.to_timedelta([0, -1, -2], "D")
        clear = {"subject": "patient", "patient_id": patient, "result": 0.0}
        added = pd.DataFrame({**clear, "sampled_at": arrived, "reported_at": reported})
        swabs = pd.concat([swabs, added], ignore_index=True)
    else:
        return cohort
    return Cohort(**cohort.tables() | {"swabs": swabs})


def risks_without(
    cohort: Cohort, predictors: list[Predictor], day: int, patient: str, cause: str
) -> list[float]:
    """Routes are taken out of the exposure table, which the transmission model reads."""
    cohort = _swabs_without(cohort, patient, cause, pd.Timestamp(day, unit="D"))
    task, rows = screening_rows(cohort, predictors[0], day, True)
    row = rows[(task.rows["subject_id"].iloc[rows] == patient).to_numpy()]
    record, entity = task.record, task.rows["entity"].iloc[row[0]]
    links, present = record.view(exposure), record.view(presence)
    gone = np.isin(record.entities.kind[links["link"]], _LINKS.get(cause, ()))
    record.keep(exposure, links[~(gone & (links["patient"] == entity))])
    if cause == "background":
        record.keep(
            presence, present.assign(share=present["share"] * (present["entity"] != entity))
        )
    return [each.risks(task, row, follow=False)[0] for each in reversed(predictors)][::-1]


def faithful(seed: int, top: int = 6) -> pd.DataFrame:
    cohort = simulate("hospital", seed, wards=2, days=90 + seed % 7).cohort
    predictors, day = [open_model(None, name) for name in MODELS], list_day(cohort) - 4
    today = pd.Timestamp(day, unit="D")
    swabs = cohort.swabs[cohort.swabs["sampled_at"] < today]
    swabs = swabs.assign(result=swabs["result"].where(swabs["reported_at"] < today))
    cohort = Cohort(**cohort.tables() | {"swabs": swabs})
    task, rows = screening_rows(cohort, predictors[0], day, True)
    rows = rows[(task.rows["subject"].iloc[rows] == "patient").to_numpy()]
    stated = Reasons(task.record, task.rows.iloc[rows]).parts.idxmax(axis=1)
    risks = risks_of(task, rows, predictors[-1], True).assign(screened_for="", cause=stated.array)
    found = []
    for patient in one_list([risks], top).query("selected").itertuples():
        left = [risks_without(cohort, predictors, day, patient.subject_id, each) for each in CAUSES]
        lowest = np.take(CAUSES, np.argmin(left, axis=0))
        found.append(
            {"cause": patient.cause, **dict(zip(MODELS, lowest == patient.cause, strict=True))}
        )
    return pd.DataFrame(found)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (62_000, 16))
    table = pd.concat(Parallel(-1)(delayed(faithful)(seed) for seed in range(first, first + count)))
    print(table.groupby("cause").agg(["size", "mean"]), table[list(MODELS)].mean(), sep="\n")
