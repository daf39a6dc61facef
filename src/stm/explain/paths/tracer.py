"""Hypotheses about how the organism reached one patient, from the hospital's records alone."""

import datetime
from dataclasses import dataclass

import numpy as np

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import last_day, parse_day
from stm.data.record.entities import KINDS, PATIENT
from stm.data.record.record import Record
from stm.errors import InputError
from stm.explain.paths.evidence import Evidence
from stm.explain.paths.reach import Leg, list_visits
from stm.explain.paths.search import Search
from stm.settings import Target
from stm.transmission.hindcast import hindcast

LOOKBACK_DAYS = 180


@dataclass(frozen=True)
class Step:
    """A patient, bed, room, ward or staff member that held the organism from `start` to `end`.

    Attributes:
        ward_id, room_id: where a room or bed is, since its own id may repeat elsewhere.
        positive_on: the day of a patient's first positive swab, if they had one.
    """

    kind: str
    id: str
    start: datetime.date
    end: datetime.date
    ward_id: str | None = None
    room_id: str | None = None
    positive_on: datetime.date | None = None


@dataclass(frozen=True)
class TransmissionPath:
    """Patients and links in turn, from a carrier on. Each step starts as the one before it ends.

    Attributes:
        weight: this source's share of all the exposure found. It is not a probability: the true
            source may never have been swabbed, or the patient may have arrived as a carrier.
    """

    steps: tuple[Step, ...]
    weight: float

    @property
    def source(self) -> str:
        return self.steps[0].id

    def __str__(self) -> str:
        return " -> ".join(
            f"{step.kind} {step.id}" + ("" if step.kind == "patient" else f" ({_dates(step)})")
            for step in self.steps
        )


def likely_paths(
    cohort: Cohort,
    patient_id: str,
    as_of: object = None,
    top: int = 5,
    target: Target | None = None,
) -> list[TransmissionPath]:
    """The likeliest path from each of the `top` likeliest sources, best first.

    Paths lead to the patient's first positive swab or, with none, to `as_of`. They use what was
    known at 00:00 on `as_of`; by default, everything. `target` narrows what counts as positive.
    """
    day = None if as_of is None else parse_day(as_of, "as_of")
    record = Record(cohort, target or Target(), last_day(cohort) if day is None else day)
    return Tracer(record).paths(patient_id, day, top)


class Tracer:
    """Indexes a cohort once, to trace many of its patients."""

    def __init__(self, record: Record) -> None:
        self._entities = entities = record.entities
        self._news = record.results.news[["entity", "day", "known", "positive"]]
        self._everything_known = int(self._news["known"].to_numpy().max(initial=record.horizon))
        self._visits = list_visits(record)
        self._hindcast = record.view(hindcast)
        patients = np.flatnonzero(entities.kind == PATIENT)
        self._code = dict(zip(entities.name[patients], patients.tolist(), strict=True))

    def paths(
        self, patient_id: str, day: int | None = None, top: int = 5
    ) -> list[TransmissionPath]:
        """As `likely_paths`, with `as_of` given in days since 1970."""
        patient = self._find(str(patient_id))
        if top < 1:
            raise InputError(f"top is {top}. Ask for at least 1 path.")
        day = self._everything_known if day is None else day
        news = self._news[self._news["known"] <= day]
        positives = news["day"][(news["entity"] == patient) & news["positive"]]
        until = int(positives.to_numpy().min(initial=day))
        seen = self._visits.day[(self._visits.patient == patient) & (self._visits.day < until)]
        if not len(seen):
            return []
        first = max(seen[-1] + 1 - LOOKBACK_DAYS, self._visits.day[0])
        # Long after a patient has left, the days in between would only cost memory.
        days = np.arange(first, min(until, seen[-1] + LOOKBACK_DAYS) + 1)
        evidence = Evidence(news, days, self._hindcast.rates_on(day))
        visits = self._visits.where(
            slice(*np.searchsorted(self._visits.day, [first, seen[-1] + 1]))
        )
        search = Search(
            patient, visits._replace(day=visits.day - first), self._entities.kind, evidence
        )
        carriers = news[news["positive"] & (self._entities.kind[news["entity"]] == PATIENT)]
        found = carriers.groupby("entity")["day"].min().to_dict()
        return [
            TransmissionPath(self._steps(chain, legs, first, until, found), weight)
            for chain, legs, weight in search.best(top)
        ]

    def _find(self, patient_id: str) -> int:
        if patient_id not in self._code:
            raise InputError(
                f"No patient has the id '{patient_id}' in this cohort. Give it exactly as it is "
                "written in the patient_id column: 007 and 7 are two patients."
            )
        return self._code[patient_id]

    def _name(self, code: int) -> str | None:
        return None if code < 0 else self._entities.name[code]

    def _steps(
        self, patients: list[int], legs: list[Leg], first: int, until: int, found: dict[int, int]
    ) -> tuple[Step, ...]:
        codes, days = [patients[0]], [min(found[patients[0]], first + legs[0].left)]
        for leg, receiver in zip(legs, patients[1:], strict=True):
            codes += [leg.link, receiver]
            days += [first + leg.left, first + leg.taken]
        entities = self._entities
        return tuple(
            Step(
                KINDS[entities.kind[code]],
                entities.name[code],
                _date(start),
                _date(end),
                self._name(entities.later_ward[code]),
                self._name(entities.later_room[code]),
                _date(found[code]) if code in found else None,
            )
            for code, start, end in zip(codes, days, [*days[1:], until], strict=True)
        )


def _date(day: int) -> datetime.date:
    return datetime.date(1970, 1, 1) + datetime.timedelta(int(day))


def _dates(step: Step) -> str:
    return f"{step.start}" if step.start == step.end else f"{step.start} to {step.end}"
