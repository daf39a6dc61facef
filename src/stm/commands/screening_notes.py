"""What a reader of a screening list must be told about its model and its data."""

from typing import Any

import pandas as pd

from stm.arrays import Ints, pick
from stm.commands.notes import dated_after_export
from stm.data.cohort.checks.finding import count
from stm.data.cohort.time_rule import date_text, day_of
from stm.data.record.export_day import export_day
from stm.data.targets.task import Task
from stm.study.drift import differences, first_training_day, holds_training_rows
from stm.study.predictor import Predictor

_MISSING_DAYS = 21


def screening_notes(task: Task, rows: Ints, predictor: Predictor, chosen: bool) -> list[str]:
    """Args:
    chosen: whether the user gave the day.
    """
    day, training = int(task.rows["day"].iloc[rows[0]]), predictor.training
    return [
        *task.notes,
        *_resting_on_simulation(task, predictor, task.rows["subject"].iloc[rows]),
        *differences(training, task, rows),
        *_about_the_day(task, training, day, chosen),
        *_about_history(task, rows, training),
    ]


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
