"""Dividing one patient's risk among its causes."""

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text
from stm.data.record.export_day import list_day
from stm.data.record.record import Record
from stm.explain.explanation import Account
from stm.explain.reasons import Reasons
from stm.study.predictor import Predictor
from stm.study.screening import risks_of, screening_rows

_NEGLIGIBLE = 1e-4


def account_for(
    cohort: Cohort, predictor: Predictor, patient: str, as_of: int | None
) -> Account | None:
    """On the day of the list or, for one who had left by then, on their last morning."""
    latest = list_day(cohort) if as_of is None else as_of
    record = Record(cohort, predictor.settings.target, latest)
    census = record.census[record.census["day"] <= latest]
    days = census["day"][record.entities.name[census["entity"]] == patient]
    if days.empty or cohort.origin.shifted_dates:
        return None
    day = int(days.max())
    all_known = as_of is None and day == latest
    task, rows = screening_rows(cohort, predictor, day, all_known)
    rows = rows[predictor.model.knows(task, rows)]
    listed = task.rows.iloc[rows]
    own = np.flatnonzero((listed["subject"] == "patient") & (listed["subject_id"] == patient))
    if not len(own) or np.isnan(
        risk := risks_of(task, rows, predictor, all_known)["risk"].iloc[own[0]]
    ):
        return None
    reasons = Reasons(task.record, listed.iloc[own[:1]])
    parts, chance = reasons.parts.iloc[0].astype(float), reasons.swab_chance(0)
    parts = parts[parts > _NEGLIGIBLE * parts.sum()].sort_values(ascending=False)
    causes = [
        (cause, reasons.phrase(0, cause), chance * part / parts.sum())
        for cause, part in parts.items()
    ]
    if abs(risk - chance) > _NEGLIGIBLE:
        causes.append(
            ("model", f"where {predictor.name} differs from the transmission model", risk - chance)
        )
    table = pd.DataFrame(causes, columns=["cause", "reason", "part"])
    return Account(patient, date_text(day), predictor.name, float(risk), table)
