"""What is to be predicted: the same rows for every model."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text
from stm.data.record.entities import KINDS, PATIENT
from stm.data.record.record import Record
from stm.settings import Settings

View = TypeVar("View")
USUAL_BLOCKS = (
    *("occasion", "recent_results", "results", "moves", "room", "ward"),
    *("roommates", "ward_carriers", "surfaces", "staff", "own_columns"),
)


@dataclass(frozen=True, eq=False)
class Task:
    """Targets, and the views of the cohort that models take. A kind of target is a subclass.

    Attributes:
        rows: a row for each target, in time order; see `target_rows`. Rows with no label stay in,
            since a swab that is still pending was taken all the same.
        notes: sentences, free of ids, that a reader of the results must see.
        groups: what each feature that has been built so far is about.
        description: of a target, for the report's methods.
    """

    record: Record
    settings: Settings
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()
    groups: dict[str, str] = field(default_factory=dict, repr=False)
    _views: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    description: ClassVar[str] = ""

    @classmethod
    def of(cls, record: Record, settings: Settings) -> Self:
        """Every target of the record."""
        raise NotImplementedError

    @classmethod
    def on_day(
        cls, record: Record, settings: Settings, day: int, occasion: dict[str, str | None]
    ) -> Self:
        """Earlier targets as history, and on `day` an unlabelled one for all that are present.

        Args:
            occasion: the `condition` and `cleaning` of a routine swab.
        """
        raise NotImplementedError

    @property
    def usual_blocks(self) -> tuple[str, ...]:
        """The features of a model that lists none."""
        return USUAL_BLOCKS

    @property
    def queries(self) -> tuple[pd.DataFrame, Ints | slice]:
        """What features are built for, and which of that is `rows`."""
        return self.rows, slice(None)

    def refuse_biased_export(self) -> None:
        """Raise if the export lacks what any model of these targets needs."""

    @property
    def cohort(self) -> Cohort:
        return self.parts[-1].record.cohort

    @cached_property
    def labelled(self) -> Ints:
        """The positions of the rows that have a label."""
        return np.flatnonzero(self.rows["label"].notna())

    @cached_property
    def node_types(self) -> Ints:
        """For each row, 0 if it is clinical and 1 if it is environmental."""
        return (self.rows["node_type"] != "clinical").to_numpy(np.int64)

    @property
    def overlap(self) -> int:
        """How many rows one result may label."""
        return 1

    @cached_property
    def weights(self) -> Floats:
        """What each row counts for in training: its `weight`, if it has one, shared among the
        rows that overlap, so that priors and penalties meet each result once."""
        weight = self.rows["weight"].to_numpy() if "weight" in self.rows else 1.0
        return np.ones(len(self.rows)) * weight / self.overlap

    @property
    def parts(self) -> tuple["Task", ...]:
        """A task for each cohort, in the order of `rows`. The last is the one that is tested."""
        return (self,)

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

    def forget(self, *key: Hashable) -> None:
        """Free the view that `view(*key)` gives, or all of them."""
        for task in {self, *self.parts}:
            for each in [key] if key else list(task._views):
                task._views.pop(each, None)

    def changed(self, **fields: Any) -> Self:
        """A copy with other `rows` or `settings`, and so with no views yet."""
        return replace(self, **fields, _views={})

    def replacing(self, swaps: Iterable[tuple[Any, Any]]) -> Self:
        """A copy in which, for each pair, the second stands in for the view that is the first."""
        new = {id(old): view for old, view in swaps}
        return replace(
            self, _views={key: new.get(id(view), view) for key, view in self._views.items()}
        )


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


def _joined(first: pd.Series, *parts: Any) -> pd.Series:
    for part in parts:
        text = pd.Series(part, dtype="str").fillna("")
        first = first + "|" + text.str.replace("\\", "\\\\").str.replace("|", "\\|")
    return first
