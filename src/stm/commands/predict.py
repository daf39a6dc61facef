"""`stm predict`: everyone and everything present on a date, ranked by risk."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.commands.notes import checked, dated_after_export
from stm.commands.sources import Data, load_as_trained, with_intermediate
from stm.data.cohort.checks.finding import Finding, count, summaries
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text, day_of, known_day, parse_day
from stm.data.record.export_day import export_day, list_day
from stm.data.targets.build import build_screening_task
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.output import write_csv, write_workbook
from stm.report.screening.page import write_screening_list
from stm.report.screening.summary import show_screening
from stm.study.drift import differences, first_training_day, holds_training_rows
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.run_folder import claim
from stm.transmission.alerts import current_alerts

_COLUMNS = ["subject", "subject_id", "ward_id", "room_id"]
_FILES = ("risks.csv", "risks.xlsx", "screening.html")
_MISSING_DAYS = 21
_LONGEST_SILENCE = 366


@dataclass(frozen=True)
class Screening:
    """A screening list.

    Attributes:
        risks: `subject`, `subject_id`, `ward_id`, `room_id`, `risk` and `known_positive`, highest
            risk first. Where there is no risk, `reason` says why.
        notes: how these data differ from the model's training data, and other cautions.
        findings: what `stm check` finds in these data.
        alerts: the wards on which more patients are turning positive than expected, as in
            `stm transmission`.
    """

    risks: pd.DataFrame
    as_of: str
    model: str
    notes: list[str]
    findings: list[Finding]
    alerts: pd.DataFrame
    output_dir: Path | None = None

    def __repr__(self) -> str:
        top = self.risks[[*_COLUMNS, "risk", "known_positive"]].head().round(3).to_string()
        counts = f"{count(len(self.risks), 'subject')}, {count(len(self.notes), 'note')}"
        return f"Screening by {self.model} for {self.as_of}: {counts}\n{top}"


def show(found: Screening) -> None:
    folder = found.output_dir or Path()
    show_screening(found.risks, found.as_of, found.model, found.notes, found.alerts, folder)


def predict(
    data: Data,
    run: str | Path | Predictor | None = None,
    as_of: object = None,
    output_dir: str | Path | None = None,
    *,
    model: Any = None,
    device: str = "cpu",
    count_intermediate: bool | None = None,
) -> Screening:
    """Rank every patient, bed and room present on a date by risk.

    Args:
        data: a `Cohort`; or a path or the `data.*` keys, which are read as the training data were.
        run: the folder of a run, or one of its folds/N. From Python, also a loaded model.
        as_of: the risks are at 00:00 on this date. By default they are for the morning after the
            export's last record, and every result in it counts as known.
        output_dir: where to write risks.csv, risks.xlsx and screening.html.
        model: `stm_gnn_pretrained` in place of `run`; or, for a run of your own model, that model.
        device: `cpu`, or `cuda`.
        count_intermediate: whether an I result counts as non-susceptible, for a model that was
            trained with that unset.

    Examples:
        >>> import stm
        >>> risks = stm.predict("simulated", model="stm_gnn_pretrained").risks
        >>> risks["risk"].is_monotonic_decreasing
        True
    """
    predictor = with_intermediate(open_model(run, model, device), count_intermediate)
    cohort = load_as_trained(data, predictor.training)
    findings = checked(cohort, predictor.settings.target)
    day = list_day(cohort) if as_of is None else parse_day(as_of, "as_of")
    task, present = screening_rows(cohort, predictor, day, all_known=as_of is None)
    task.refuse_biased_export()
    learnt = predictor.model.knows(task, present)
    rows, unranked = present[learnt], task.rows["subject"].iloc[present[~learnt]].value_counts()
    notes = [
        f"The model was trained on no {kind} swabs, so it leaves out {count(number, kind)}."
        for kind, number in unranked.items()
    ]
    if not len(rows):
        raise InputError(f"There is nothing to rank. {' '.join(notes)}")
    targets = task.rows.iloc[rows]
    risks = _ranked(task, rows, predictor, all_known=as_of is None)

    notes += [*task.notes, *_resting_on_simulation(task, predictor, targets["subject"])]
    notes += differences(predictor.training, task, rows)
    notes += _about_the_day(task, predictor.training, day, chosen=as_of is not None)
    notes += _about_history(task, rows, predictor.training)
    folder = None if output_dir is None else Path(output_dir).expanduser()
    alerts = current_alerts(task.record, day)
    screening = Screening(risks, date_text(day), predictor.name, notes, findings, alerts, folder)
    if folder is not None:
        _write(screening, folder)
    return screening


def screening_rows(
    cohort: Cohort, predictor: Predictor, day: int, all_known: bool = False
) -> tuple[Task, Ints]:
    """A task in which all that are present on `day` are swabbed as a matter of routine."""
    if day <= export_day(cohort) + _LONGEST_SILENCE:
        condition, cleaning = (predictor.training.get(key) for key in ("condition", "cleaning"))
        task = build_screening_task(cohort, predictor.settings, day, condition, cleaning, all_known)
        rows = np.flatnonzero(task.rows["day"] == day)
        if len(rows):
            return task, rows
    first = np.r_[day_of(cohort.swabs["sampled_at"]) + 1, known_day(cohort.stays["start"])].min()
    raise InputError(
        f"No one and nothing that the model predicts for is known to be present at 00:00 on "
        f"{date_text(day)}. The data run from {date_text(first)} to "
        f"{date_text(list_day(cohort))}; choose as_of in that span."
    )


def _ranked(task: Task, rows: Ints, predictor: Predictor, all_known: bool) -> pd.DataFrame:
    targets = task.rows.iloc[rows]
    eligible, known = targets["eligible"].to_numpy(), targets["known_positive"]
    risk = np.full(len(rows), np.nan)
    if eligible.any():
        risk[eligible] = predictor.risks(task, rows[eligible])
    if not np.isfinite(risk[eligible]).all():
        raise InputError("The model is damaged: its risks are not numbers. Train it again.")
    if all_known:  # A swab may be dated on or after the list's day.
        swabs = task.record.swabs
        late = swabs["entity"][(swabs["result"] == 1) & (swabs["day"] >= targets["day"].max())]
        known = known | targets["entity"].isin(late)
    why = np.where(targets["stratum_known_carrier"], "has been positive", "has no result yet")
    reason = (
        "not scored: " + pd.Series(why, targets.index, "str") + ", and the model is of acquisition"
    )
    risks = targets[_COLUMNS].assign(risk=risk, known_positive=known, reason=reason.mask(eligible))
    return risks.sort_values("risk", ascending=False, kind="stable", ignore_index=True)


def _resting_on_simulation(task: Task, predictor: Predictor, ranked: pd.Series) -> list[str]:
    if predictor.model.learner.needs_labels:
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
    stays, last = task.cohort.stays, export_day(task.cohort)
    notes = [] if chosen else dated_after_export(task.cohort)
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


def _about_history(task: Task, rows: Ints, training: dict[str, Any]) -> list[str]:
    """A model keeps no memory of any patient, so a short export forgets the known carriers."""
    if task.cohort.swabs.empty or task.cohort.origin.shifted_dates:
        return []
    first = int(day_of(task.cohort.swabs["sampled_at"]).min())
    admitted = pick(task.record.stays["admitted"], task.rows["stay"].to_numpy()[rows], first)
    trained_from, signs = first_training_day(training), []
    if trained_from is not None and trained_from < first - _MISSING_DAYS:
        signs.append(f"the model's training data began around {date_text(trained_from)}")
    if earlier := int((admitted < first - _MISSING_DAYS / 3).sum()):
        signs.append(f"{count(earlier, 'patient')} on the list came in over a week before")
    if not signs:
        return []
    return [
        f"History is missing: the swabs start on {date_text(first)}, but {', and '.join(signs)}. "
        "A carrier who was found earlier is not known here. Export all the earlier swabs too."
    ]


def _write(screening: Screening, folder: Path) -> None:
    risks = screening.risks
    notes = [*screening.notes, *summaries(screening.findings)]
    table, workbook, page = (folder / name for name in _FILES)
    with claim(folder, {"risks": risks.to_csv(), "as_of": screening.as_of}, _FILES):
        write_csv(risks, table)
        write_workbook(risks, workbook)
        write_screening_list(risks, screening.as_of, screening.model, notes, page, screening.alerts)
