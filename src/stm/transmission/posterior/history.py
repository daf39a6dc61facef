"""What was known on one day, as arrays: each patient's days, their swabs and their links."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.cohort.time_rule import DAY
from stm.data.features.blocks import Queries
from stm.data.record.as_of import stamp, unstamp
from stm.data.record.entities import PATIENT
from stm.data.record.exposure import presence
from stm.data.record.record import Record
from stm.transmission.alerts import under_alert
from stm.transmission.chains import patient_days, site_codes
from stm.transmission.posterior.links import Links, link_patients
from stm.transmission.posterior.terms import terms_of
from stm.transmission.rates import CULTURED, MAX_SITES


class Days(NamedTuple):
    """A row for each day that a patient was present, and for the morning after, by patient.

    Attributes:
        first: where each patient's rows start.
        found: for each patient, the row of their first positive swab, or -1.
        present: the share of the day.
        away: the days since the row before, if they were spent elsewhere. Infinite at first.
        at_start: whether the patient was already there when swabbing began.
        profile: its row of `terms`, which is `[profiles, terms]`.
    """

    first: np.ndarray
    found: np.ndarray
    present: np.ndarray
    away: np.ndarray
    at_start: np.ndarray
    profile: np.ndarray
    terms: np.ndarray


class Tests(NamedTuple):
    """The swabs of one patient at one moment are one test. `site` numbers its set of sites, from
    the commonest; rare sets count as that one. It is `CULTURED` for a clinical culture."""

    row: np.ndarray
    positive: np.ndarray
    site: np.ndarray


def known_results(record: Record, day: int) -> pd.DataFrame:
    """The patients' results that were known at 00:00 on the day."""
    swabs = record.swabs.assign(sites=site_codes(record))
    return swabs[(swabs["known"] <= day) & (record.entities.kind[swabs["entity"]] == PATIENT)]


class History:
    """Args:
        rates: the filter's, for how long surfaces and staff stay contaminated.
        alerts: from `ward_alerts`. Each ward may have had a source of its own during them.

    Attributes:
        since: the day of the first swab. Nothing before it is taken in.
        table: the `entity`, `day` and place of each of `days`.
        results: the `entity`, `day`, `ward` and `result` of each of `tests`.
    """

    def __init__(
        self,
        record: Record,
        day: int,
        rates: dict[str, float],
        alerts: pd.DataFrame | None = None,
    ) -> None:
        swabs = known_results(record, day)
        self.since, self.day = int(swabs["day"].min()), day
        present = record.view(presence)
        present = present[present["day"].between(self.since, day - 1)]
        # Patients of one ward and time come together, which keeps their places in the cache.
        seen = pd.concat([each[["entity", "day", "ward"]] for each in (present, swabs)])
        patients = seen.groupby("entity").min().sort_values(["ward", "day", "entity"]).index
        swabs = swabs.assign(patient=patients.get_indexer(swabs["entity"]))
        self.results = results = _one_for_each_moment(swabs)

        here = stamp(patients.get_indexer(present["entity"]), present["day"].to_numpy())
        tested = stamp(results["patient"].to_numpy(), results["day"].to_numpy())
        tested = tested + _late_in_the_day(record.stays, results)
        keys = np.unique(np.r_[here, here + 1, tested])
        row, tested = np.searchsorted(keys, here), np.searchsorted(keys, tested)
        patient, dates = unstamp(keys)
        entity = patients.to_numpy()[patient]
        self.table = patient_days(record, present, row, entity, dates)
        self.terms = terms_of(Queries(record, self.table))

        share = np.minimum(np.bincount(row, present["share"], len(keys)), 1)
        starts = np.r_[True, entity[1:] != entity[:-1]]
        away = np.where(starts, np.inf, np.r_[0, np.diff(dates) * (share[:-1] == 0)])
        positive = results["result"].to_numpy() == 1
        found = np.full(len(patients), -1, np.int32)
        found[patient[tested[positive]][::-1]] = tested[positive][::-1]
        self.days = Days(
            np.r_[np.flatnonzero(starts), len(keys)].astype(np.int32),
            found,
            share.astype(np.float32),
            away.astype(np.float32),
            starts & (dates == self.since),
            self.terms.profile,
            self.terms.values,
        )
        usual = results["sites"][~results["culture"]].value_counts().index[:MAX_SITES]
        site = np.where(results["culture"], CULTURED, usual.get_indexer(results["sites"]).clip(0))
        self.tests = Tests(tested.astype(np.int32), positive, site.astype(np.int32))
        rows = self.table[["entity", "day"]].assign(share=share, alerted=False)
        if alerts is not None:
            rows["alerted"] = under_alert(record, alerts, self.table) & (share > 0)
        self.links: Links = link_patients(record, rows, (self.since, day), rates)


def _one_for_each_moment(swabs: pd.DataFrame) -> pd.DataFrame:
    same = {name: (name, "max") for name in ("entity", "result", "day", "stay", "ward", "culture")}
    by_site = swabs.groupby(["patient", "time", "sites"], as_index=False).agg(**same)
    return by_site.groupby(["patient", "time"], as_index=False).agg(sites=("sites", "sum"), **same)


def _late_in_the_day(stays: pd.DataFrame, swabs: pd.DataFrame) -> Ints:
    """A swab sees the day's exposure if most of it came first, as at a discharge in the evening."""
    stay, midnight = swabs["stay"].to_numpy(), swabs["day"].to_numpy() * DAY
    start = np.maximum(pick(stays["start"], stay, 0), midnight)
    end = np.minimum(pick(stays["end"], stay, 0), midnight + DAY)
    return ((stay >= 0) & (end > start) & (2 * swabs["time"].to_numpy() > start + end)) * 1
