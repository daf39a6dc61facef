"""`stm predict`: everyone and everything present on a date, ranked by risk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stm.commands.sources import Data, load_as_trained
from stm.data.cohort.checks.finding import count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import NEVER, Ints, date_text, day_of, known_day, last_day, parse_day
from stm.data.tasks.build import build_screening_task
from stm.data.tasks.task import Task
from stm.errors import InputError
from stm.output import write_csv, write_workbook
from stm.report.screening import write_screening_list
from stm.study.drift import differences, holds_training_rows
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.run_folder import claim

_COLUMNS = ["subject", "subject_id", "ward_id", "room_id"]
_FILES = ("risks.csv", "risks.xlsx", "screening.html")
_PLANNED_DAYS = 7
"""A stay that ends longer than this after all else that is recorded is taken as a plan."""
_LONGEST_SILENCE = 366


@dataclass(frozen=True)
class Screening:
    """A screening list.

    Attributes:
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
    data: Data,
    run: str | Path | Predictor | None = None,
    as_of: object = None,
    output_dir: str | Path | None = None,
    *,
    model: Any = None,
    device: str = "cpu",
) -> Screening:
    """Risks at 00:00 on `as_of`, by default the first day on which all of the data are known.

    Args:
        data: a `Cohort`; or a path or the `data.*` keys, which are read as the training data were.
        run: a run's folder, a fold's, or a loaded model.
        model: `stm_gnn_pretrained` in place of `run`; or, for a run of your own model, that model.
        output_dir: where to write risks.csv, risks.xlsx and screening.html, if anywhere.
    """
    predictor = open_model(run, model, device)
    cohort = load_as_trained(data, predictor.training)
    day = latest_day(cohort) if as_of is None else parse_day(as_of, "as_of")
    task, present = screening_rows(cohort, predictor, day)
    learnt = task.rows["node_type"].iloc[present].isin(predictor.members[0].learnt).to_numpy()
    rows, unranked = present[learnt], task.rows["subject"].iloc[present[~learnt]].value_counts()
    notes = [
        f"The model was trained on no {kind} swabs, so it leaves out {count(number, kind)}."
        for kind, number in unranked.items()
    ]
    if not len(rows):
        raise InputError(f"There is nothing to rank. {' '.join(notes)}")
    risk = predictor.risks(task, rows)
    if not np.isfinite(risk).all():
        raise InputError("The model is damaged: its risks are not numbers. Train it again.")
    targets = task.rows.iloc[rows]
    risks = targets[_COLUMNS].assign(risk=risk, known_positive=targets["stratum_known_carrier"])
    risks = risks.sort_values("risk", ascending=False, kind="stable", ignore_index=True)

    if predictor.settings.target.unit == "stay":
        notes.append("This model's risks are of a positive culture during the present stay.")
    notes += [*task.notes, *_resting_on_simulation(task, predictor, targets["subject"])]
    notes += differences(predictor.training, task, rows)
    notes += _about_the_day(task, predictor.training, day, chosen=as_of is not None)
    folder = None if output_dir is None else Path(output_dir).expanduser()
    screening = Screening(risks, date_text(day), predictor.name, notes, folder)
    if folder is not None:
        _write(screening, folder)
    return screening


def screening_rows(cohort: Cohort, predictor: Predictor, day: int) -> tuple[Task, Ints]:
    """A task in which all that are present on `day` are swabbed as a matter of routine."""
    if day <= last_day(cohort) + _LONGEST_SILENCE:
        usual = (predictor.training.get(key) for key in ("condition", "cleaning"))
        task = build_screening_task(cohort, predictor.settings, day, *usual)
        rows = np.flatnonzero((task.rows["day"] == day) & task.rows["eligible"])
        if len(rows):
            return task, rows
    first, last = date_text([_days(cohort).min(), latest_day(cohort)])
    raise InputError(
        f"No one and nothing that the model predicts for is known to be present at 00:00 on "
        f"{date_text(day)}. The data run from {first} to {last}; choose as_of in that span."
    )


def latest_day(cohort: Cohort) -> int:
    """The first day on which all is known, unless every stay has ended by then."""
    day, ends = _days(cohort).max(), known_day(cohort.stays["end"])
    day = np.r_[day, ends[ends <= day + _PLANNED_DAYS]].max()
    return int(min(day, ends.max() - 1) if len(ends) else day)


def _days(cohort: Cohort) -> Ints:
    """When each swab, result, arrival, observation and contact is known."""
    days = np.r_[
        day_of(cohort.swabs["sampled_at"]) + 1,
        day_of(cohort.swabs["reported_at"]) + 1,
        known_day(cohort.stays["start"]),
        known_day(cohort.observations["observed_at"]),
        known_day(cohort.contacts["contact_at"]),
    ]
    if not (days < NEVER).any():
        raise InputError("The cohort has no swab and no stay, so no one is known to be present.")
    return days[days < NEVER]


def _resting_on_simulation(task: Task, predictor: Predictor, ranked: pd.Series) -> list[str]:
    if predictor.members[0].learner.needs_labels:
        return []
    swabbed = set(task.cohort.swabs["subject"].unique())
    notes = [
        f"No {kind} has been swabbed, so the risks of {kind}s rest on simulated hospitals alone."
        for kind in sorted(set(ranked) - swabbed)
    ]
    if not predictor.training:
        notes.append("The model has not been checked on these data. `stm train` does that.")
    return notes


def _about_the_day(task: Task, training: dict[str, Any], day: int, chosen: bool) -> list[str]:
    notes, stays, last = [], task.cohort.stays, last_day(task.cohort)
    if not chosen and len(stays) and stays["end"].notna().all():
        notes.append(
            "Every stay in these data has an end. If the export leaves out patients who are still "
            "in hospital, so does this list: export their stays too, with a blank end."
        )
    if day > last + 1:
        notes.append(f"Nothing is recorded after {date_text(last)}, so this list may be stale.")
    if holds_training_rows(training, task) and date_text(day) <= training["last_day"]:
        notes.append(
            "The model was trained on swabs from this date or later, so these risks are better "
            "than any could have been on the day. For a past date, use a fold's model: "
            "run=DIR/folds/N."
        )
    return notes


def _write(screening: Screening, folder: Path) -> None:
    risks = screening.risks
    table, workbook, page = (folder / name for name in _FILES)
    with claim(folder, {"risks": risks.to_csv(), "as_of": screening.as_of}, _FILES):
        write_csv(risks, table)
        write_workbook(risks, workbook)
        write_screening_list(risks, screening.as_of, screening.model, screening.notes, page)
