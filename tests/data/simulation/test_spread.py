from functools import cache

import numpy as np
import pandas as pd
import pytest

from stm.data.simulation import ROUTES, simulate

DAY = pd.Timedelta(days=1)


@cache
def alone(route):
    return simulate("hospital", 1, only_route=route)


def settled(simulation):
    """Transmissions whose sources cannot have come and gone during the warm-up."""
    return simulation.truth.transmissions.query("day >= '2024-05-01'").reset_index()


def source_stays(simulation, place):
    stays = simulation.tables["stays"].rename(columns={"patient_id": "source_patient_id"})
    return settled(simulation).merge(stays, on=["source_patient_id", place])


def test_routes_alone_give_comparable_numbers_of_acquisitions():
    counts = []
    for route in ROUTES:
        events = alone(route).truth.transmissions
        assert set(events["route"]) == {route}
        counts.append(len(events))
    assert 300 <= min(counts) <= max(counts) <= 450


@pytest.mark.parametrize("route", ROUTES)
def test_carriage_starts_the_day_after_an_acquisition(route):
    truth = alone(route).truth
    events = truth.transmissions
    assert not truth.positive(events["patient_id"], events["day"]).any()
    assert truth.positive(events["patient_id"], events["day"] + DAY).all()


def test_a_roommate_source_was_in_the_room_and_carrying():
    simulation = alone("roommate")
    events, met = settled(simulation), source_stays(simulation, "room_id")
    met = met[(met["start"] <= met["day"]) & ~(met["end"] <= met["day"])]
    assert met["index"].tolist() == events["index"].tolist()
    assert simulation.truth.positive(events["source_patient_id"], events["day"]).all()


@pytest.mark.parametrize("route", ["bed", "room"])
def test_a_surface_source_had_been_there(route):
    met = source_stays(alone(route), f"{route}_id").query("start <= day")
    assert set(met["index"]) == set(settled(alone(route))["index"])


def test_a_staff_member_had_seen_the_source_and_then_the_patient():
    events, contacts = settled(alone("staff")), alone("staff").tables["contacts"]
    seen = events.merge(contacts, on=["patient_id", "staff_id"]).query("contact_at == day")
    sources = contacts.rename(columns={"patient_id": "source_patient_id"})
    before = events.merge(sources, on=["source_patient_id", "staff_id"]).query("contact_at <= day")
    assert set(seen["index"]) == set(before["index"]) == set(events["index"])


def test_the_roommate_rate_is_the_daily_hazard_in_a_double_room():
    simulation = simulate(
        "hospital",
        only_route="roommate",
        roommate_rate=0.1,
        room_sizes=[2],
        importation=0.3,
        antibiotic_effect=1,
        risk_factor_effect=0,
        susceptibility_spread=0,
    )
    stays = simulation.tables["stays"]
    days = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=365)})
    census = stays.merge(days, how="cross").query("start <= day and not end <= day")
    carrier = simulation.truth.positive(census["patient_id"], census["day"])
    rooms = census.assign(carrier=carrier).groupby(["room_id", "day"])["carrier"]
    days_at_risk = ((rooms.size() == 2) & (rooms.sum() == 1)).sum()
    risk = len(simulation.truth.transmissions) / days_at_risk
    assert risk == pytest.approx(1 - np.exp(-0.1), rel=0.12)


def test_risk_factors_matter():
    simulation = simulate("hospital")
    patients = simulation.tables["patients"].set_index("patient_id")
    first = simulation.tables["stays"].groupby("patient_id")["start"].min()
    imported = pd.Series(simulation.truth.positive(first.index, first.to_numpy()), first.index)
    by_origin = imported.groupby(patients["admitted_from"]).mean()
    assert imported.mean() == pytest.approx(0.1, abs=0.02)
    assert by_origin["care home"] > 2 * by_origin["home"]
    acquired = patients.loc[simulation.truth.transmissions["patient_id"], "comorbidities"]
    assert acquired.mean() > patients["comorbidities"].mean() + 0.15


def test_isolation_lowers_transmission():
    isolated = simulate("hospital", 1, only_route="roommate", isolation=1)
    assert len(isolated.truth.transmissions) < 0.7 * len(alone("roommate").truth.transmissions)


def test_a_sink_stays_positive_and_infects_only_its_room():
    truth = simulate("unit", sink_share=0.1).truth
    (room,) = set(truth.transmissions.query("route == 'sink'")["room_id"])
    assert truth.positive([room] * 182, pd.date_range("2024-01-01", periods=182)).all()


def test_super_spreaders_concentrate_transmission():
    bays = {"room_sizes": [25], "roommate_rate": 0.003}

    def share_of_top_sources(**mechanism):
        events = simulate("hospital", only_route="roommate", **bays, **mechanism)
        sources = events.truth.transmissions["source_patient_id"].value_counts()
        return sources[sources > 1].sum() / sources.sum()

    assert share_of_top_sources(super_spreader_share=0.05) > share_of_top_sources() + 0.15


def test_super_spreaders_also_act_through_surfaces():
    heavier = simulate("hospital", 1, only_route="room", super_spreader_share=0.3)
    assert len(heavier.truth.transmissions) > 1.5 * len(alone("room").truth.transmissions)


def test_rates_change_midway():
    day = simulate("hospital", wards=3, change_factor=0).truth.transmissions["day"]
    assert pd.Timestamp("2024-06-20") < day.max() <= pd.Timestamp("2024-07-01")
