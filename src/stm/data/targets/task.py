"""What is to be predicted: the same rows for every model."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text
from stm.data.record.entities import KINDS, PATIENT
from stm.data.record.record import Record
from stm.errors import InputError
from stm.settings import Settings

View = TypeVar("View")


@dataclass(frozen=True, eq=False)
class Task:
    """Targets, and the views of the cohort that models take.

    Attributes:
        rows: a row for each target, in time order; see `target_rows`. Rows with no label stay in,
            since a swab that is still pending was taken all the same.
        notes: sentences, free of ids, that a reader of the results must see.
    """

    record: Record
    settings: Settings
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()
    _views: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def cohort(self) -> Cohort:
        return self.record.cohort

    @cached_property
    def labelled(self) -> Ints:
        """The positions of the rows that have a label."""
        return np.flatnonzero(self.rows["label"].notna())

    @cached_property
    def owners(self) -> Ints:
        """For each row, the patient, or else the surface, that its features tell of."""
        return self.record.owners(self.rows)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two tasks only if they have the same targets and labels."""
        targets = self.rows.iloc[self.labelled][["target_id", "label"]]
        hashes = pd.util.hash_pandas_object(targets, index=False)
        return hashlib.sha256(hashes.to_numpy().tobytes()).hexdigest()

    def view(self, build: Callable[..., View], *arguments: Hashable) -> View:
        """`build(task, *arguments)`, built once."""
        key = (build, *arguments)
        if key not in self._views:
            self._views[key] = build(self, *arguments)
        return self._views[key]

    def built(self, build: Callable[..., View]) -> View | None:
        """The view, if some model has asked for it."""
        return self._views.get((build,))

    def forget(self, build: Callable[..., Any]) -> None:
        """Free a view that was only a step towards others."""
        self._views.pop((build,), None)


def target_rows(record: Record, settings: Settings, targets: pd.DataFrame) -> pd.DataFrame:
    """Complete a table of targets with ids, groups, strata and eligibility.

    `targets` has `entity`, `day`, `label`, `known_day` (of the label), `stay`, `ward`, `room`,
    `bed`, `condition` and `cleaning`, and may have its own `target_id`, strata and other columns.
    """
    entities = record.entities
    rows = targets.reset_index(drop=True)
    entity, day = rows["entity"].to_numpy(), rows["day"].to_numpy()
    known = record.results.known(entity, day)
    patient, carrier = entities.kind[entity] == PATIENT, known.days_positive > 0
    eligible = np.ones(len(rows), bool)
    if settings.target.outcome == "acquisition":
        eligible = ~carrier & (known.days_tested > 0)

    subject = pd.Series(np.array(KINDS)[entities.kind[entity]], dtype="str")
    subject_id = pd.Series(entities.names(entity))
    group = _joined(
        subject,
        entities.names(entities.ward[entity]),
        entities.names(entities.room[entity]),
        subject_id,
    )
    if "target_id" not in rows:
        rows["target_id"] = _joined(group, date_text(day), rows["condition"], rows["cleaning"])
    return rows.assign(
        subject=subject,
        subject_id=subject_id,
        ward_id=entities.names(rows["ward"].to_numpy()),
        room_id=entities.names(rows["room"].to_numpy()),
        group=group,
        node_type=np.where(patient, "clinical", "environmental"),
        eligible=eligible,
        label=rows["label"].where(eligible),
        # A patient who has once been positive is a known carrier, but a surface gets cleaned.
        known_positive=np.where(patient, carrier, known.last_positive),
        stratum_clinical=patient,
        stratum_environmental=~patient,
        stratum_never_positive=~carrier,
        stratum_known_carrier=carrier,
        stratum_never_positive_patients=patient & ~carrier,
        stratum_with_stay=rows["stay"] >= 0,
    )


def refuse_positives_only(task: Task) -> None:
    """Rates, histories and scores all take the swabs to be every swab that was taken."""
    results = task.record.source[["subject", "result"]].dropna()
    of_patients = results["result"][results["subject"] == "patient"]
    all_positive = (len(results) and results["result"].all()) or (
        len(of_patients) >= 30 and of_patients.all()
    )
    if task.settings.target.unit == "swab" and all_positive:
        raise InputError(
            "Every result is positive, so there is nothing to tell carriers from. Exports often "
            "list positive cultures only: add the negative swabs, or train with target.unit=stay, "
            "which counts a stay with no positive culture as negative."
        )


def _joined(first: pd.Series, *parts: Any) -> pd.Series:
    for part in parts:
        text = pd.Series(part, dtype="str").fillna("")
        first = first + "|" + text.str.replace("\\", "\\\\").str.replace("|", "\\|")
    return first
