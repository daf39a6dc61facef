"""The vectorised features, against the same definitions written one row at a time."""

from functools import cache
from math import log1p, nan

import numpy as np
import pandas as pd
import pytest

from stm.data.targets.build import build_task
from stm.data.targets.features import feature_table

DAY = pd.Timedelta(days=1)
EVER = pd.Timestamp("2200-01-01")


def plain(table):
    return list(table.astype(object).where(table.notna(), None).itertuples(index=False))


def slow_features(cohort):
    """Returns a function of a subject, a date and its place. Ids are unique across places."""
    swabs, contacts = plain(cohort.swabs), plain(cohort.contacts)
    # Of two stays that start together the place decides, in the order of its ids.
    stays = sorted(plain(cohort.stays), key=lambda s: (s.start, *(i or "" for i in place_of(s))))
    patients = {row.patient_id for row in swabs + stays} - {None}

    def name(swab):
        return getattr(swab, f"{swab.subject}_id")

    def known_on(swab):
        reported = swab.reported_at or swab.sampled_at + 2 * DAY
        return EVER if swab.result is None else reported.floor("D") + DAY

    @cache
    def results(who, date):
        found = {}
        for swab in swabs:
            if name(swab) == who and known_on(swab) <= date:
                day = swab.sampled_at.floor("D")
                found[day] = max(found.get(day, 0), swab.result)
        return sorted(found.items())

    def carries(who, date):
        return bool(results(who, date) and results(who, date)[-1][1])

    @cache
    def census(date):
        where = {}
        for who in patients:
            own = [stay for stay in stays if stay.patient_id == who]
            begun = [stay for stay in own if stay.start <= date]
            seen = [
                (swab.sampled_at, *(i or "" for i in place_of(swab)))
                for swab in swabs
                if name(swab) == who
                and date - 14 * DAY <= swab.sampled_at < date
                and not any(stay.start.floor("D") <= swab.sampled_at for stay in own)
            ]
            if open_stays := [stay for stay in begun if (stay.end or EVER) > date]:
                where[who] = place_of(open_stays[-1])
            elif seen and not begun:
                where[who] = tuple(i or None for i in max(seen)[1:])
        return where

    def beside(who, date, level, place):
        return [p for p, at in census(date).items() if at[level] == place and p != who]

    def carriers(who, date, level, place):
        return sum(carries(p, date) for p in beside(who, date, level, place))

    def ward_share(who, date, ward):
        return carriers(who, date, 0, ward) / max(len(beside(who, date, 0, ward)), 1)

    def through_staff(who, date):
        met = {(c.patient_id, c.staff_id, c.contact_at.ceil("D")) for c in contacts}
        return sum(
            0.5 ** ((date - day).days / 14 + (day - earlier).days / 2)
            for patient, staff, day in met
            if patient == who and day <= date
            for other, their_staff, earlier in met
            if other != who and their_staff == staff and earlier <= day and carries(other, earlier)
        )

    def features(who, date, ward, room, bed):
        history = results(who, date)
        positive = [day for day, result in history if result]
        taken = [s.sampled_at.floor("D") for s in swabs if name(s) == who and s.sampled_at < date]
        past = [date - k * DAY for k in range(30)]
        recent = {p for day in past for p in beside(None, day, 0, ward)}
        ever = [any(result for _, result in results(p, date)) for p in recent]
        age = (date - history[-1][0]).days if history else nan

        def decayed(daily):
            return log1p(sum(daily(day) * 0.5 ** (k / 14) for k, day in enumerate(past)))

        def exposure(daily):
            if who not in patients:
                return nan
            return decayed(lambda day: daily(day, *census(day)[who]) if who in census(day) else 0)

        pulses = cohort.observations.query("patient_id == @who and observed_at <= @date")["pulse"]
        return {
            "days_since_sample": log1p((date - max(taken)).days) if taken else nan,
            "positive_in_30_days": any(date - day <= 30 * DAY for day in positive),
            "last_result_positive": carries(who, date),
            "last_result_age": log1p(age),
            "fresh_positive": 0.5 ** (age / 14) if carries(who, date) else 0,
            "ever_positive": bool(positive),
            "share_positive": len(positive) / max(len(history), 1),
            "results_known": log1p(len(history)),
            "room_occupancy": len(beside(who, date, 1, room)) if room else nan,
            "ward_occupancy": log1p(len(beside(who, date, 0, ward))),
            "colonisation_pressure": np.mean(ever) if ever else nan,
            "room_carriers": carriers(who, date, 1, room) if room else nan,
            "ward_carrier_share": ward_share(who, date, ward),
            "occupant_positive": who == bed and carriers(None, date, 2, bed) > 0,
            "bed_positive": carries(bed, date),
            "room_positive": carries(room, date),
            "bed_carrier_days": decayed(lambda day: carriers(None, day, 2, bed)) if bed else nan,
            "room_carrier_days": decayed(lambda day: carriers(None, day, 1, room)) if room else nan,
            "roommate_exposure": exposure(lambda day, w, r, b: carriers(who, day, 1, r or "")),
            "ward_exposure": exposure(lambda day, w, r, b: ward_share(who, day, w)),
            "bed_exposure": exposure(lambda day, w, r, b: carries(b, day)),
            "room_exposure": exposure(lambda day, w, r, b: carries(r, day)),
            "staff_exposure": log1p(through_staff(who, date)) if who in patients else nan,
            "observations.pulse": pulses.dropna().iloc[-1] if pulses.count() else nan,
        }

    return features


def place_of(row):
    return row.ward_id, row.room_id, row.bed_id


@pytest.mark.parametrize("seed", range(6))
def test_features_equal_their_definitions(messy, seed):
    cohort = messy(seed, clock=seed % 2)
    task = build_task(cohort)
    rows = task.rows.sample(30, random_state=0)
    asked = plain(
        rows[["subject_id", "ward_id", "room_id"]].assign(
            date=pd.to_datetime(rows["day"], unit="D"),
            bed_id=task.record.entities.names(rows["bed"].to_numpy()),
        )
    )
    features = slow_features(cohort)
    expected = pd.DataFrame(
        [features(row.subject_id, row.date, *place_of(row)) for row in asked], rows.index
    ).astype(float)
    found = task.view(feature_table).loc[rows.index, expected.columns].astype(float)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-5, atol=1e-6)
