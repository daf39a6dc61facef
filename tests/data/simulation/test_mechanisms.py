"""The mechanisms that are off in every preset."""

import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.checks import find_problems
from stm.data.simulation import Hospital, simulate
from stm.data.simulation.levels import Levels
from stm.data.simulation.uneven import random_cohort

DAY = pd.Timedelta(days=1)
ALIKE = {"antibiotic_effect": 1, "risk_factor_effect": 0, "susceptibility_spread": 0}
# Nobody leaves, and nobody catches anything from anybody.
CLOSED = Hospital(
    days=100, beds_per_ward=100, occupancy=1, stay_days=1e9, transfer_rate=0, warm_up_days=0
).changed(
    only_route="ward", ward_rate=0, antibiotic_share=0, carriage_spread=0, carriage_days=7, **ALIKE
)


def census(simulation):
    """A row for each patient and day, and whether they carried."""
    days = pd.date_range("2024-01-01", periods=simulation.hospital.days)
    rows = simulation.tables["stays"].merge(pd.DataFrame({"day": days}), how="cross")
    rows = rows.query("start <= day and not end <= day")
    return rows.assign(carrier=simulation.truth.positive(rows["patient_id"], rows["day"]))


def levels(**parameters):
    return Levels(Hospital(days=20_000, wards=2, **parameters), np.random.default_rng(0))


def test_the_ward_rate_multiplies_the_share_of_carriers_among_the_others():
    simulation = simulate(CLOSED, wards=25, beds_per_ward=4, ward_rate=0.4, importation=0.5)
    rows, events = census(simulation), simulation.truth.transmissions
    others = rows.groupby(["ward_id", "day"])["carrier"].transform("sum")[~rows["carrier"]]
    assert len(events) == pytest.approx((1 - np.exp(-0.4 * others / 3)).sum(), rel=0.12)
    sources = rows[rows["carrier"]].rename(columns={"patient_id": "source_patient_id"})
    assert len(events.merge(sources, on=["source_patient_id", "ward_id", "day"])) == len(events)


def test_those_who_catch_it_here_can_be_made_to_pass_nothing_on():
    options = {"ward_rate": 0.5, "importation": 0.2, "acquired_infectiousness": 0}
    truth = simulate(CLOSED, **options).truth
    sources = truth.transmissions["source_patient_id"]
    assert len(sources) > 20
    assert truth.positive(sources, ["2024-01-01"] * len(sources)).all()


def test_drift_is_smooth_and_has_the_stated_spread():
    shared, own = levels(hospital_drift=0.5), levels(ward_drift=0.5, importation_drift=0.3)
    assert (shared.transmission[:, 0] == shared.transmission[:, 1]).all()
    assert (shared.importation == 1).all()
    assert abs(np.corrcoef(own.transmission.T)[0, 1]) < 0.2
    assert np.log(own.transmission).std() == pytest.approx(0.5, rel=0.1)
    assert np.log(own.importation).std() == pytest.approx(0.3, rel=0.1)
    assert own.transmission.mean() == pytest.approx(1, rel=0.1)
    assert np.abs(np.diff(np.log(own.transmission), axis=0)).max() < 0.1


def test_spells_last_weeks_and_take_their_share_of_days():
    spells = levels(quiet_share=0.4, surge_share=0.2, spells_by="ward", spell_importation=0.5)
    factor = pd.Series(spells.transmission[:, 0])
    shares = factor.value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({0.03: 0.4, 1: 0.4, 4: 0.2}, abs=0.05)
    assert np.diff(np.flatnonzero(np.diff(factor))).min() >= 17
    assert (factor != spells.transmission[:, 1]).any()
    assert spells.importation**2 == pytest.approx(spells.transmission)


def test_nobody_imports_or_acquires_in_a_wholly_quiet_spell():
    quiet = {"quiet_share": 0.5, "quiet_factor": 0, "spells_by": "ward", "spell_importation": 1}
    simulation = simulate("unit", wards=3, background_rate=0.02, readmission=0, **quiet)
    truth, stays = simulation.truth, simulation.tables["stays"].drop_duplicates("patient_id")
    imported = stays[truth.positive(stays["patient_id"], stays["start"])]
    for cases in (truth.transmissions, imported.rename(columns={"start": "day"})):
        met = cases.merge(truth.levels, on=["day", "ward_id"])
        assert len(met) > 10
        assert (met[["transmission", "importation"]] == 1).all(axis=None)


def test_an_outbreak_adds_its_rate_on_one_ward_for_its_days_even_in_a_quiet_spell():
    outbreak = {"outbreak_rate": 0.1, "outbreak_ward": 2, "outbreak_start": 31, "outbreak_days": 60}
    simulation = simulate(CLOSED, wards=2, quiet_share=1, **outbreak)
    events = simulation.truth.transmissions
    assert (set(events["route"]), set(events["ward_id"])) == ({"outbreak"}, {"W02"})
    assert set(events["day"]) <= set(pd.date_range("2024-02-01", "2024-03-31"))
    open_to_it = census(simulation).merge(simulation.truth.levels.query("outbreak == 0.1"))
    assert open_to_it["day"].nunique() == 60
    assert len(events) == pytest.approx((~open_to_it["carrier"]).sum() * 0.0952, rel=0.12)


def test_closed_households_are_visited_months_apart_each_on_its_own_days():
    visits = {"screen_by": "room", "screen_every": 60, "routine_swabs": 1, "admission_swabs": 0}
    tables = simulate(CLOSED, days=180, room_sizes=[4], screen_jitter=0, **visits).tables
    assert tables["stays"]["end"].isna().all()
    swabs = tables["swabs"]
    assert set(swabs.groupby("patient_id")["sampled_at"].diff().dropna()) == {60 * DAY}
    assert set(swabs.groupby(["room_id", "sampled_at"]).size()) == {4}
    assert swabs["sampled_at"].nunique() > 40


def test_proneness_lasts_from_importation_to_later_episodes():
    def later_days_carrying(spread):
        options = {"background_rate": 0.02, "importation": 0.2, "proneness_spread": spread}
        rows = census(simulate(CLOSED, beds_per_ward=300, **options))
        first = rows.groupby("patient_id")["carrier"].transform("first")
        later = rows["carrier"][rows["day"] >= "2024-02-01"].groupby(first).mean()
        return later[True] / later[False]

    assert later_days_carrying(0) < 1.4 < 1.7 < later_days_carrying(1.2)


def test_a_new_carrier_neither_shows_nor_spreads_it_at_first():
    options = {"ward_rate": 0.3, "latent_days": 5, "sensitivity": 1, "false_positives": 0}
    simulation = simulate(CLOSED, screen_every=1, **options)
    truth, rows, swabs = simulation.truth, census(simulation), simulation.tables["swabs"]
    events = truth.transmissions
    hidden = rows["carrier"] & (truth.swab_chance(rows["patient_id"], rows["day"]) == 0)
    assert hidden.sum() / len(events) == pytest.approx(5, rel=0.12)
    assert truth.swab_chance(events["source_patient_id"], events["day"]).all()
    shown = truth.swab_chance(swabs["patient_id"], swabs["sampled_at"])
    assert (shown == (swabs["result"] == "positive")).all()


def test_each_site_has_its_own_sensitivity_and_result():
    carriers = {"importation": 1, "carriage_days": 1e9, "screen_every": 3}
    simulation = simulate(CLOSED, site_sensitivities=[0.3, 0.8], **carriers)
    swabs = simulation.tables["swabs"]
    grew = swabs.pivot(index=["patient_id", "sampled_at"], columns="site", values="result")
    shares = (grew[["rectal", "mouth"]] == "positive").value_counts(normalize=True).sort_index()
    assert shares.tolist() == pytest.approx([0.14, 0.56, 0.06, 0.24], abs=0.025)
    assert simulation.truth.swab_chance(["P00001"], ["2024-02-01"]) == pytest.approx(0.86)


def test_swabs_are_positive_as_often_as_their_true_chance_says():
    options = {"shedding_spread": 1, "latent_days": 2, "site_sensitivities": [0.5, 0.2, 0.3]}
    often = {"screen_every": 1, "background_rate": 0.1, "bed_swabs": 0.3, "false_positives": 0.1}
    simulation = simulate(CLOSED, **options, **often)
    swabs = simulation.tables["swabs"]
    ids = swabs["patient_id"].fillna(swabs["bed_id"])
    grew = (swabs["result"] == "positive").groupby([ids, swabs["sampled_at"]]).max()
    chance = simulation.truth.swab_chance(*map(grew.index.get_level_values, (0, 1)))
    bands = pd.DataFrame({"grew": grew.to_numpy(), "chance": chance}).groupby(chance // 0.25).mean()
    assert len(bands) == 4
    assert bands["grew"].tolist() == pytest.approx(bands["chance"].tolist(), abs=0.04)


def test_a_random_cohort_asks_each_subjects_own_unit():
    cohorts = (random_cohort(np.random.default_rng(seed)) for seed in range(0, 99))
    cohort = next(cohort for cohort in cohorts if len(cohort.units) > 1)
    swabs = cohort.tables["swabs"].query("subject == 'patient'")
    chance = cohort.swab_chance(swabs["patient_id"].to_numpy(), swabs["sampled_at"].to_numpy())
    own = [
        (unit.truth, unit.tables["swabs"].query("subject == 'patient'")) for unit in cohort.units
    ]
    expected = [truth.swab_chance(rows["patient_id"], rows["sampled_at"]) for truth, rows in own]
    assert len(set(chance)) > 1
    assert (chance == np.concat(expected)).all()


def test_brief_stays_end_the_same_day_and_hold_their_swabs_and_contacts():
    options = {"stay_days": 5, "discharge_swabs": 1, "transfer_rate": 0, "clock_times": True}
    simulation = simulate("unit", brief_stays=0.4, **options)
    stays = simulation.tables["stays"]
    brief = stays["end"].dt.normalize() == stays["start"].dt.normalize()
    assert brief.mean() == pytest.approx(0.4, abs=0.05)
    for name, time in (("swabs", "sampled_at"), ("contacts", "contact_at")):
        met = simulation.tables[name].merge(stays, on="patient_id")
        within = (met["start"] <= met[time]) & ~(met["end"] <= met[time])
        assert within.sum() == len(simulation.tables[name])
    assert not find_problems(simulation.cohort)
