"""`stm predict`: everyone and everything present on a date, ranked by risk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import NEVER, Ints, date_text, day_of, known_day, parse_day
from stm.data.tasks.build import build_screening_task
from stm.data.tasks.task import Task
from stm.errors import InputError
from stm.output import whole, write_csv
from stm.report.screening import write_screening_list
from stm.study.drift import differences, holds_training_rows
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.run_folder import claim


@dataclass(frozen=True)
class Screening:
    """Attributes:
    risks: `subject`, `subject_id`, `ward_id`, `room_id`, `risk` and `known_positive`, highest
        risk first.
    notes: how these data differ from the model's training data, and other cautions.
    """

    risks: pd.DataFrame
    as_of: str
    model: str
    notes: list[str]
    output_dir: Path | None = None


def predict(
    cohort: Cohort,
    run: str | Path | Predictor | None = None,
    as_of: object = None,
    output_dir: str | Path | None = None,
    *,
    model: Any = None,
    device: str = "cpu",
) -> Screening:
    """Risks at 00:00 on `as_of`, by default the day after the cohort's last swab, result or arrival.

    Args:
        run: a run's folder, a fold's, or a loaded model.
        model: `stm_gnn_pretrained` in place of `run`; or, for a run of your own model, that model.
        output_dir: where to write risks.csv, risks.xlsx and screening.html, if anywhere.
    """
    predictor = open_model(run, model, device)
    day = latest_day(cohort) if as_of is None else parse_day(as_of, "as_of")
    task, rows = screening_rows(cohort, predictor, day)
    targets = task.rows.iloc[rows]
    learnt = targets["node_type"].isin(predictor.members[0].learnt).to_numpy()
    risks = targets[["subject", "subject_id", "ward_id", "room_id"]].assign(
        risk=np.where(learnt, predictor.risks(task, rows), np.nan),
        known_positive=targets["stratum_known_carrier"],
    )
    risks = risks.sort_values("risk", ascending=False, kind="stable", ignore_index=True)

    notes = differences(predictor.training, task, rows)
    if not learnt.all():
        kinds = " or ".join(f"{kind}s" for kind in sorted(targets["subject"][~learnt].unique()))
        notes.append(f"The model was trained on no swabs of {kinds}, so it gives them no risk.")
    if (
        holds_training_rows(predictor.training, task)
        and date_text(day) <= predictor.training["last_day"]
    ):
        notes.append(
            "The model was trained on swabs from this date or later, so these risks are better than "
            "any could have been on the day. For a past date, use a fold's model: run=DIR/folds/N."
        )
    folder = None if output_dir is None else Path(output_dir).expanduser()
    screening = Screening(risks, date_text(day), predictor.name, notes, folder)
    if folder is not None:
        _write(screening, folder)
    return screening


def screening_rows(cohort: Cohort, predictor: Predictor, day: int) -> tuple[Task, Ints]:
    """A task in which all that are present on `day` are swabbed as a matter of routine."""
    usual = (predictor.training.get(key) for key in ("condition", "cleaning"))
    task = build_screening_task(cohort, predictor.settings, day, *usual)
    rows = np.flatnonzero((task.rows["day"] == day) & task.rows["eligible"])
    if not len(rows):
        first, last = date_text([day_of(cohort.swabs["sampled_at"]).min(), latest_day(cohort)])
        raise InputError(
            f"No one and nothing that the model predicts for was present at 00:00 on "
            f"{date_text(day)}. The data run from {first} to {last}; choose as_of in that span."
        )
    return task, rows


def latest_day(cohort: Cohort) -> int:
    """The day after the last swab, result or arrival, unless every stay has ended by then."""
    days = np.r_[
        day_of(cohort.swabs["sampled_at"]) + 1,
        day_of(cohort.swabs["reported_at"]) + 1,
        known_day(cohort.stays["start"]),
    ]
    ends = known_day(cohort.stays["end"])
    return int(min(days[days < NEVER].max(), ends.max() - 1 if len(ends) else NEVER))


def _write(screening: Screening, folder: Path) -> None:
    risks = screening.risks
    with claim(folder, {"risks": risks.to_csv(), "date": screening.as_of}):
        write_csv(risks, folder / "risks.csv")
        # A workbook can mark a cell as text, so there an id such as 007 or =1+1 is verbatim.
        as_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
        with whole(folder / "risks.xlsx") as partial:
            risks.to_excel(partial, index=False, engine="xlsxwriter", engine_kwargs=as_text)
        ranked = risks.dropna(subset="risk")
        write_screening_list(
            ranked, screening.as_of, screening.model, screening.notes, folder / "screening.html"
        )
