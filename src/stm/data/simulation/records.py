"""The cohort tables: the part of a simulation that the hospital would have written down."""

import numpy as np
import pandas as pd

from stm.arrays import ranges
from stm.data.simulation import screening as swab
from stm.data.simulation.names import Names, columns, dates, numbered, words
from stm.data.simulation.patient import NEVER, NOBODY

# Three for each of `screening.SUBJECTS`; a room has only the first of its own.
_SITES = ("rectal", "mouth", "hands", "bed rail", "bedside table", "call bell", "door handle")

# With clock times, each kind of event has its own hours, in the order the simulation runs them.
_DISCHARGE_SWAB, _DISCHARGE, _TRANSFER, _ADMISSION, _SWAB, _CONTACT = 7, 8, 11, 13, 15, 17
_CLEANING_SWAB = {swab.BEFORE: 11, swab.AFTER: 12}
_REPORT = 18
_BRIEF_CONTACT, _BRIEF_DISCHARGE = 16, 17


class Records:
    def __init__(self, screening: swab.Screening, names: Names, rng: np.random.Generator) -> None:
        self.screening, self.names, self.rng = screening, names, rng
        self.census, self.layout = screening.census, screening.layout
        self.hospital = screening.hospital
        self._swabs = columns(screening.swabs, 7)
        self._stays = columns(self.census.stays, 6)
        # The first day that each patient's record no longer covers; the extra one is for NOBODY.
        self._closed = np.full(len(self.census.patients) + 1, NEVER)
        if self.hospital.stop_at_first_positive:
            day, subject, patient, *_, positive = self._swabs
            found = (subject == swab.PATIENT) & (positive > 0)
            np.minimum.at(self._closed, patient[found], day[found] + 1)
        patient, *_, end = self._stays
        self._in_study = np.zeros(len(self.census.patients), bool)
        self._in_study[patient[end >= 0]] = True

    def tables(self) -> dict[str, pd.DataFrame]:
        hospital = self.hospital
        tables = {"swabs": self.swabs(), "patients": self.patients()}
        if hospital.record_stays:
            tables["stays"] = self.stays()
        if hospital.record_rooms:
            tables["rooms"] = self.rooms()
        tables["observations"] = self.observations()
        if hospital.record_contacts:
            tables["contacts"] = self.contacts()
        unrecorded = [] if hospital.record_beds else ["bed_id"]
        if not hospital.record_rooms:
            unrecorded.append("room_id")
        if not unrecorded:
            return tables
        return {name: t.drop(columns=unrecorded, errors="ignore") for name, t in tables.items()}

    def swabs(self) -> pd.DataFrame:
        hospital, rng = self.hospital, self.rng
        day, subject, patient, bed, condition, cleaning, positive = self._swabs
        hour = np.where(condition == swab.DISCHARGE, _DISCHARGE_SWAB, _SWAB)
        for moment, start in _CLEANING_SWAB.items():
            hour[cleaning == moment] = start
        sampled = self._times(day, hour, 1)
        reported = self._times(np.array(self.screening.reported, int), _REPORT, 4)

        surfaces = hospital.record_environmental_swabs
        recorded = np.array(
            [
                hospital.record_patient_swabs,
                surfaces and hospital.record_beds,
                surfaces and hospital.record_rooms,
            ]
        )
        kept = recorded[subject] & (day < self._closed[patient])
        by_site = (subject == swab.PATIENT) & bool(hospital.site_sensitivities)
        sites = np.where(subject == swab.ROOM, 1, hospital.sites)
        sites = np.where(by_site, len(hospital.site_sensitivities), sites) * kept
        row, site = ranges(np.zeros_like(sites), sites)
        # Where all sites are one test, one of them shows a positive, and others may.
        shown_at = (rng.random(len(day)) * sites).astype(int)
        grows = positive[row] & ((site == shown_at[row]) | (rng.random(len(row)) < 0.4))
        grows = np.where(by_site[row], positive[row] >> site & 1, grows)

        places = self.names.places(bed[row])
        places["bed_id"][subject[row] == swab.ROOM] = None
        if not hospital.record_swab_places:
            for place in places.values():
                place[subject[row] == swab.PATIENT] = None
        return pd.DataFrame(
            {
                "subject": words(swab.SUBJECTS, subject[row]),
                "patient_id": words(self.names.patients, patient[row]),
                **places,
                "sampled_at": sampled[row],
                "reported_at": reported[row],
                "result": words(("negative", "positive"), grows),
                "site": words(_SITES, 3 * subject[row] + site),
                "condition": words(swab.CONDITIONS, condition[row]),
                "cleaning": words(swab.CLEANINGS, cleaning[row]),
            }
        )

    def stays(self) -> pd.DataFrame:
        patient, admission, bed, brief, start, end = self._stays
        order = np.argsort(admission, kind="stable")
        goes_on = admission[order][1:] == admission[order][:-1]
        moved_in, moved_out = np.zeros((2, len(order)), bool)
        moved_in[order[1:]] = moved_out[order[:-1]] = goes_on
        begins = np.where(
            moved_in, self._times(start, _TRANSFER), self._times(start, _ADMISSION, 2)
        )
        day = np.choose(brief, [end, start])
        hour = np.where(brief, _BRIEF_DISCHARGE, _DISCHARGE)
        ends = np.where(moved_out, self._times(end, _TRANSFER), self._times(day, hour, 3))
        closed = self._closed[patient]
        cut_short = (closed <= np.minimum(end, self.hospital.days - 1)) & (brief == 0)
        ends = np.where(cut_short, dates(closed), ends)
        lost = self.rng.random(len(self._closed)) < self.hospital.missing_stays
        kept = (end >= 0) & (start < closed) & ~lost[patient]
        admissions = numbered("A", admission.max(initial=0), 6)
        return pd.DataFrame(
            {
                "patient_id": words(self.names.patients, patient[kept]),
                "admission_id": words(admissions, admission[kept] - 1),
                "start": begins[kept],
                "end": ends[kept],
                **self.names.places(bed[kept]),
            }
        )

    def patients(self) -> pd.DataFrame:
        rows = [
            (p.number, p.age, p.female, p.weight, p.comorbidities, p.care_home)
            for p in self.census.patients
        ]
        number, age, female, weight, comorbidities, care_home = columns(rows, 6)[:, self._in_study]
        return pd.DataFrame(
            {
                "patient_id": words(self.names.patients, number),
                "age": age,
                "sex": words(("male", "female"), female),
                "weight": weight,
                "comorbidities": comorbidities,
                "admitted_from": words(("home", "care home"), care_home),
            }
        )

    def rooms(self) -> pd.DataFrame:
        places = self.names.places(self.layout.first_bed)
        del places["bed_id"]
        return pd.DataFrame({**places, "area": self.layout.area, "beds": self.layout.room_size})

    def observations(self) -> pd.DataFrame:
        courses = columns(self.census.prescriptions, 3)
        kept = self._in_study[courses[0]] & (courses[1] < self._closed[courses[0]])
        patient, prescribed, antibiotics = courses[:, kept]
        # A room that is cleaned twice in a day is recorded once.
        cleanings = {(room, day): n for room, day, n in self.screening.spread.cleanings if day >= 0}
        rows = [(*key, n) for key, n in cleanings.items()] if self.hospital.record_rooms else []
        room, cleaned, cleaners = columns(rows, 3)
        of_room = np.repeat([0, 1], [len(patient), len(room)])
        no_room, no_patient = np.full(len(patient), NOBODY), np.full(len(room), NOBODY)
        ward = self.layout.ward_of_room[room]
        return pd.DataFrame(
            {
                "patient_id": words(self.names.patients, np.concat([patient, no_patient])),
                "ward_id": words(self.names.wards, np.concat([no_room, ward])),
                "room_id": words(self.names.rooms, np.concat([no_room, room])),
                "observed_at": self._times(
                    np.concat([prescribed, cleaned]), np.where(of_room, _TRANSFER, _SWAB), 1
                ),
                "antibiotics": np.concat([antibiotics, no_patient * np.nan]),
                "cleaning_staff": np.concat([no_room * np.nan, cleaners]),
            }
        )

    def contacts(self) -> pd.DataFrame:
        patient, _, bed, brief, start, end = self._stays
        start = np.maximum(start, 0)
        end = np.minimum(np.minimum(end, self.hospital.days), self._closed[patient])
        stay, day = ranges(start, end)
        staff = np.sort(self.layout.rota[day + self.hospital.warm_up_days, bed[stay]], axis=1)
        row, contact = np.nonzero(np.diff(staff, axis=1, prepend=NOBODY))
        hour, hours = np.array([(_CONTACT, 6), (_BRIEF_CONTACT, 1)])[brief[stay[row]]].T
        return pd.DataFrame(
            {
                "patient_id": words(self.names.patients, patient[stay[row]]),
                "staff_id": words(self.names.staff, staff[row, contact]),
                "contact_at": self._times(day[row], hour, hours),
            }
        )

    def _times(
        self, days: np.ndarray, hour: np.ndarray | int, hours: np.ndarray | int = 0
    ) -> np.ndarray:
        """Bare dates, or times within `hours` of `hour`. Both draw, so nothing else differs."""
        within = hour + hours * self.rng.random(len(days))
        return dates(days, within if self.hospital.clock_times else 0.0)
