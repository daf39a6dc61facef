"""A record as two-state chains: a row for each day on which anything bears on a subject."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.arrays import Ints, distinct, pick, sorted_order
from stm.data.cohort.time_rule import NEVER
from stm.data.features.blocks import Queries
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import PATIENT, WARD
from stm.data.record.exposure import exposure, presence
from stm.data.record.record import Record
from stm.transmission.columns import Columns
from stm.transmission.rates import CULTURED, MAX_SITES


class Rows(NamedTuple):
    """By day, and then by entity, so wards and surfaces come before patients.

    Attributes:
        previous, following: the entity's neighbouring rows, or -1.
        present: the share of the day that a patient was exposed for.
        vacated: whether a patient left the bed or room, which is then cleaned.
        ward: the row of a patient's ward, or -1.
        patient: a patient's row of `columns`, or -1.
        links: where each row's entries in `link` and `share` start. Only patients have any.
    """

    day: np.ndarray
    entity: np.ndarray
    kind: np.ndarray
    previous: np.ndarray
    following: np.ndarray
    present: np.ndarray
    vacated: np.ndarray
    ward: np.ndarray
    patient: np.ndarray
    columns: np.ndarray
    links: np.ndarray
    link: np.ndarray
    share: np.ndarray


class Swabs(NamedTuple):
    """Results, by `known` day. `site` numbers a set of sites and its cleaning, if it is >= 0."""

    row: np.ndarray
    known: np.ndarray
    positive: np.ndarray
    site: np.ndarray


class Chains:
    """Args:
    neighbours: whether patients have any link to wards, surfaces and staff.
    """

    def __init__(self, record: Record, neighbours: bool = True) -> None:
        self._record, count = record, len(record.entities.kind)
        present, links = record.view(presence), record.view(exposure, keep=False)
        links = links if neighbours else links[:0]
        mentions = [
            (present, "entity"),
            (links, "patient"),
            (links, "link"),
            (record.swabs, "entity"),
        ]
        keys = (
            table["day"].to_numpy() * count + table[name].to_numpy() for table, name in mentions
        )
        found, codes = distinct(np.concatenate(list(keys)))
        cuts = np.cumsum([len(table) for table, _ in mentions])[:-1]
        of_presence, patient, link, of_swabs = np.split(codes, cuts)
        day, entity = np.divmod(found, count)
        kind, size = record.entities.kind[entity], len(day)

        order = sorted_order(entity)[1]
        goes_on = entity[order[1:]] == entity[order[:-1]]
        previous, following = np.full((2, size), -1, np.int32)
        previous[order[1:][goes_on]], following[order[:-1][goes_on]] = (
            order[:-1][goes_on],
            order[1:][goes_on],
        )

        # Rows that repeat or overlap name one place twice, and a day has only so many hours.
        pairs, pair = distinct(patient.astype(np.int64) * size + link)
        share = np.minimum(np.bincount(pair, links["share"], len(pairs)), 1)
        owner, other = np.divmod(pairs, size)
        ward = np.full(size, -1, np.int32)
        ward[owner[kind[other] == WARD]] = other[kind[other] == WARD]
        starts = np.r_[0, np.bincount(owner, minlength=size).cumsum()].astype(np.int32)
        other, share = other.astype(np.int32), share.astype(np.float32)
        del found, order, goes_on, pairs, pair, owner

        patients = np.flatnonzero(kind == PATIENT)
        position = np.full(size, -1, np.int32)
        position[patients] = np.arange(len(patients))
        days = patient_days(record, present, position[of_presence], entity[patients], day[patients])
        self.columns = Columns(Queries(record, days))
        self.rows = Rows(
            day.astype(np.int32),
            entity.astype(np.int32),
            kind.astype(np.int8),
            previous,
            following,
            np.minimum(np.bincount(of_presence, present["share"], size), 1).astype(np.float32),
            np.bincount(link, links["leaves"], size) > 0,
            ward,
            position,
            self.columns.of_rows,
            starts,
            other,
            share,
        )
        self.swabs, self._occasions = self._results(of_swabs)
        self._index = AsOfIndex(entity, day + 1)

    def last_rows(self, entity: Ints, day: Ints) -> Ints:
        """Each entity's last row before the day, or -1."""
        return self._index.latest(entity, day)

    def usual_sites(self, queries: Queries) -> Ints:
        """A target's sites are not known beforehand, so those of the last like swab stand in."""
        swabs, asked = self._occasions, _cleaning(queries.table) + 3 * queries.kind
        index = AsOfIndex(swabs["like"].to_numpy(), swabs["known"].to_numpy())
        return pick(swabs["site"].to_numpy(), index.latest(asked, queries.day), -1)

    def _results(self, row: np.ndarray) -> tuple[Swabs, pd.DataFrame]:
        """The swabs of one subject that are taken, and reported, together are one result."""
        record = self._record
        swabs = record.swabs.assign(
            row=row,
            like=_cleaning(record.source) + 3 * record.entities.kind[record.swabs["entity"]],
            sites=site_codes(record),
        )
        swabs["like"] = swabs["like"].mask(swabs["culture"], -1)
        key = ["known", "row", "like"]
        by_site = (
            swabs[swabs["known"] < NEVER].groupby([*key, "sites"], as_index=False)["result"].max()
        )
        results = by_site.groupby(key, as_index=False).agg(
            result=("result", "max"), sites=("sites", "sum")
        )
        site = results[results["like"] >= 0].groupby(["like", "sites"], sort=False).ngroup()
        results["site"] = site.where(site < MAX_SITES, -1).reindex(
            results.index, fill_value=CULTURED
        )
        arrays = (results[name].to_numpy(np.int32) for name in ("row", "known", "result", "site"))
        return Swabs(*arrays), results


def patient_days(
    record: Record, present: pd.DataFrame, row: np.ndarray, entity: Ints, day: Ints
) -> pd.DataFrame:
    """The last stay and place of each entity and day, from `presence` and the `row` of each."""
    rank = pick(record.stays["rank"], present["stay"].to_numpy(), -1)
    newest, source = sorted_order(rank)[1], np.full(len(day), -1)
    source[row[newest]] = newest
    place = {name: pick(present[name], source, -1) for name in ("stay", "ward", "room", "bed")}
    return pd.DataFrame({"entity": entity, "day": day, **place}, copy=False)


def site_codes(record: Record) -> np.ndarray:
    """A number for each swab's site, such that a sum of them stands for a set of sites."""
    sites = record.source["site"].str.lower().fillna("").to_numpy(object)
    return pd.util.hash_array(sites) >> np.uint64(8)


def _cleaning(table: pd.DataFrame) -> Ints:
    return np.select([table["cleaning"] == when for when in ("before", "after")], [1, 2], 0)
