"""Hypotheses about how the organism reached one patient, from the hospital's records alone."""

import datetime
from dataclasses import dataclass

import numpy as np

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import last_day, parse_day
from stm.data.record.entities import KINDS, PATIENT
from stm.data.record.exposure import presence
from stm.data.record.record import Record
from stm.errors import InputError
from stm.explain.paths.evidence import Evidence
from stm.explain.paths.reach import Leg, Visits
from stm.explain.paths.reservoirs import Reservoirs
from stm.explain.paths.search import Search
from stm.explain.paths.strains import Strains, typed_swabs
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
    """Patients and links in turn, from a carrier or a lasting reservoir on.

    Each step starts as the one before it ends.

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
        self._record = record
        self._entities = entities = record.entities
        self._news = record.results.news[["entity", "day", "known", "positive"]]
        self._everything_known = int(self._news["known"].to_numpy().max(initial=record.horizon))
        self._present, self._typed = record.view(presence), typed_swabs(record)
        self._reservoirs = Reservoirs(record, self._everything_known)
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
        present = self._present[self._present["day"] < until]
        seen = present["day"][present["entity"] == patient]
        if seen.empty:
            return []
        first = max(seen.max() + 1 - LOOKBACK_DAYS, present["day"].min())
        present = present[present["day"].between(first, seen.max())]
        # Long after a patient has left, the days in between would only cost memory.
        days = np.arange(first, min(until, seen.max() + LOOKBACK_DAYS) + 1)
        evidence = Evidence(news, days, self._record.view(hindcast).rates_on(day))
        strains = Strains(self._typed[self._typed["known"] <= day], patient)
        visits = Visits(self._record, present, evidence)
        chains, total = Search(patient, visits, evidence, strains).best(top)
        carriers = news[news["positive"] & (self._entities.kind[news["entity"]] == PATIENT)]
        found = carriers.groupby("entity")["day"].min().to_dict()
        paths = [(*_in_turn(chain, legs, first, found), weight) for chain, legs, weight in chains]

        own = present[present["entity"] == patient]
        for place, sign, rows, hazard in self._reservoirs.met(patient, own, day):
            daily = hazard * rows["share"] * evidence.acquiring(patient)[rows["day"] - first]
            if weight := daily.sum() * strains.fit(place, patient):
                taken = rows["day"][daily.idxmax()]
                paths.append(([place, patient], [min(sign, taken), taken], weight))
                total += weight
        return [
            TransmissionPath(self._steps(codes, [*starts, until], found), float(weight / total))
            for codes, starts, weight in sorted(paths, key=lambda path: -path[2])[:top]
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

    def _steps(self, codes: list[int], days: list[int], found: dict[int, int]) -> tuple[Step, ...]:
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
            for code, start, end in zip(codes, days[:-1], days[1:], strict=True)
        )


def _in_turn(
    patients: list[int], legs: list[Leg], first: int, found: dict[int, int]
) -> tuple[list[int], list[int]]:
    """Patients and links, and the day from which each held the organism."""
    codes, days = [patients[0]], [min(found[patients[0]], first + legs[0].left)]
    for leg, receiver in zip(legs, patients[1:], strict=True):
        codes += [leg.link, receiver]
        days += [first + leg.left, first + leg.taken]
    return codes, days


def _date(day: int) -> datetime.date:
    return datetime.date(1970, 1, 1) + datetime.timedelta(int(day))


def _dates(step: Step) -> str:
    return f"{step.start}" if step.start == step.end else f"{step.start} to {step.end}"
