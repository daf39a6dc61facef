import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.checks import find_problems
from stm.data.simulation import random_hospital, simulate

DAY = pd.Timedelta(days=1)


def targets(simulation):
    swabs = simulation.tables["swabs"]
    swabs = swabs.assign(
        id=swabs["patient_id"].fillna(swabs["bed_id"]).fillna(swabs["room_id"]),
        positive=swabs["result"] == "positive",
    )
    key = ["subject", "id", "sampled_at", "room_id", "condition", "cleaning"]
    return swabs.groupby(key, dropna=False, as_index=False)["positive"].max()


def snapshots(rows):
    return len(rows.drop_duplicates(["sampled_at", "room_id", "condition", "cleaning"]))


def test_a_seed_fixes_every_table():
    first, again, other = simulate("unit", 3), simulate("unit", 3), simulate("unit", 4)
    assert all(table.equals(again.tables[name]) for name, table in first.tables.items())
    assert not first.tables["swabs"].equals(other.tables["swabs"])


def test_a_preset_keeps_its_history():
    """Published numbers rest on these runs, so a new mechanism must not draw from their streams."""
    run = simulate("unit", 3)
    positives = (run.tables["swabs"]["result"] == "positive").sum()
    assert (len(run.tables["swabs"]), positives, len(run.truth.carriage)) == (429, 74, 118)


def test_the_paper_preset_has_the_papers_size():
    runs = [simulate("paper", seed) for seed in range(20)]
    rows = [targets(run) for run in runs]
    assert np.mean([len(run.tables["patients"]) for run in runs]) == pytest.approx(17, abs=2)
    assert np.mean([snapshots(each) for each in rows]) == pytest.approx(132, rel=0.1)
    assert np.mean([len(each) for each in rows]) == pytest.approx(372, rel=0.1)
    assert (len(runs[0].tables["rooms"]), runs[0].tables["rooms"]["beds"].sum()) == (9, 14)
    pooled = pd.concat(rows)
    assert 0.15 < pooled["positive"].mean() < 0.3
    assert pooled.groupby("subject")["positive"].mean().idxmax() == "patient"


def test_the_hospital_preset_swabs_many_patients_several_times():
    rows = targets(simulate("hospital"))
    assert snapshots(rows) == pytest.approx(6000, rel=0.1)
    assert (rows[rows["subject"] == "patient"].groupby("id").size() >= 3).sum() > 1000


def test_null_labels_are_one_coin_for_every_kind_of_target():
    rows = targets(simulate("null", days=1000, sites=3, cleaning_swabs=1)).sort_values("sampled_at")
    rows["previous"] = rows.groupby("id")["positive"].shift()
    for column in ("subject", "condition", "cleaning", "previous"):
        groups = rows.groupby(column)["positive"].agg(["mean", "size"])
        assert (abs(groups["mean"] - 0.3) < 3.5 * np.sqrt(0.21 / groups["size"])).all(), column


def test_nothing_in_the_null_depends_on_results():
    usual, other = simulate("null").tables, simulate("null", false_positives=0.9).tables
    assert not usual["swabs"].pop("result").equals(other["swabs"].pop("result"))
    assert all(table.equals(other[name]) for name, table in usual.items())


def test_sparser_sampling_sees_the_same_epidemic():
    full, sparse = simulate("unit", wards=4), simulate("unit", wards=4, sampling=0.25)
    assert len(sparse.tables["swabs"]) == pytest.approx(len(full.tables["swabs"]) / 4, rel=0.15)
    assert sparse.truth.transmissions.equals(full.truth.transmissions)
    assert sparse.tables["stays"].equals(full.tables["stays"])


def test_perfect_swabs_read_the_truth():
    perfect = {"sensitivity": 1, "surface_sensitivity": 1, "false_positives": 0}
    simulation = simulate("unit", wards=3, bed_swabs=1, room_swabs=1, sites=3, **perfect)
    rows = targets(simulation)
    assert rows.groupby("subject")["positive"].sum().min() > 10
    assert (simulation.truth.positive(rows["id"], rows["sampled_at"]) == rows["positive"]).all()


def test_swabs_have_the_stated_errors_whatever_the_number_of_sites():
    simulation = simulate("hospital", sensitivity=0.7, false_positives=0.05, sites=3)
    rows = targets(simulation).query("subject == 'patient'")
    carrier = simulation.truth.positive(rows["id"], rows["sampled_at"])
    assert rows["positive"][carrier].mean() == pytest.approx(0.7, abs=0.04)
    assert rows["positive"][~carrier].mean() == pytest.approx(0.05, abs=0.01)


def test_flow_has_the_stated_means():
    tables = simulate("hospital", stay_days=8, occupancy=0.75, transfer_rate=0).tables
    stays = tables["stays"]
    assert ((stays["end"] - stays["start"]) / DAY).mean() == pytest.approx(8, rel=0.06)
    assert len(tables["contacts"]) / (125 * 365) == pytest.approx(0.75, abs=0.02)


def test_cleaning_removes_contamination():
    rows = targets(simulate("hospital", cleaning_swabs=1, cleaning_efficacy=1, false_positives=0))
    beds = rows[rows["subject"] == "bed"].groupby("cleaning")["positive"].sum()
    assert beds["before"] > 20
    assert beds["after"] == 0


def test_clock_times_change_nothing_but_the_times():
    bare, timed = simulate("unit").tables, simulate("unit", clock_times=True).tables
    for name, table in timed.items():
        times = table.select_dtypes("datetime")
        floored = table.assign(**{column: times[column].dt.normalize() for column in times})
        assert floored.equals(bare[name])
        assert times.empty or not table.equals(bare[name])


@pytest.mark.parametrize(
    ("option", "left"),
    [
        ("record_patient_swabs", {"bed", "room"}),
        ("record_environmental_swabs", {"patient"}),
        ("record_rooms", {"patient", "bed"}),
        ("record_beds", {"patient", "room"}),
    ],
)
def test_subjects_can_be_left_out(option, left):
    assert set(simulate("paper", **{option: False}).cohort.swabs["subject"]) == left


def test_tables_and_places_can_be_left_out():
    cohort = simulate("unit", record_stays=False, record_contacts=False, record_rooms=False).cohort
    assert cohort.stays.empty and cohort.contacts.empty and cohort.rooms.empty
    assert cohort.swabs["room_id"].isna().all()


def test_known_carriers_are_not_swabbed_again():
    swabs = simulate("unit", wards=3, carrier_reswab=0).tables["swabs"]
    reported = swabs[swabs["result"] == "positive"].groupby("patient_id")["reported_at"].min()
    assert len(reported) > 20
    assert not (swabs["sampled_at"] > swabs["patient_id"].map(reported)).any()


def test_records_can_stop_at_the_first_positive():
    tables = simulate("unit", wards=3, stop_at_first_positive=True).tables
    swabs = tables["swabs"]
    first = swabs[swabs["result"] == "positive"].groupby("patient_id")["sampled_at"].min()
    assert len(first) > 20
    for name, column, slack in [("swabs", "sampled_at", 0), ("stays", "end", 1)]:
        table = tables[name]
        assert not (table[column] > table["patient_id"].map(first) + slack * DAY).any()


def test_cohorting_gathers_carriers_in_the_first_ward():
    def share_in_first_ward(**policy):
        simulation = simulate("unit", wards=3, stay_days=40, **policy)
        swabs = simulation.tables["swabs"].query("condition == 'routine' and result == 'positive'")
        return (swabs["ward_id"] == "W01").mean()

    assert share_in_first_ward(cohorting=1, cohort_ward=True) > share_in_first_ward() + 0.25


@pytest.mark.parametrize("seed", range(12))
def test_random_hospitals_keep_consistent_records(seed):
    hospital = random_hospital(np.random.default_rng(seed))
    simulation = simulate(hospital, seed, days=min(hospital.days, 90), missing_stays=0)
    expected = {"few_positives", "few_negatives"}
    assert {finding.kind for finding in find_problems(simulation.cohort)} <= expected


def test_random_hospitals_are_varied_and_lack_the_held_out_mechanisms():
    rng = np.random.default_rng(0)
    drawn = pd.DataFrame([vars(random_hospital(rng)) for _ in range(600)])
    assert not drawn[["sink_share", "super_spreader_share", "outbreak_rate"]].any(axis=None)
    assert (drawn["change_factor"] == 1).all()
    for option in ("record_rooms", "record_stays", "record_patient_swabs", "admission_swabs"):
        assert 0 < (drawn[option] == 0).mean() < 0.5
    routes = drawn[["roommate_rate", "bed_rate", "room_rate", "staff_rate", "ward_rate"]]
    assert 0.03 < (routes.sum(axis=1) == 0).mean() < 0.2
    unusual = drawn.eval(
        """closed = stay_days > 600
        sparse = screen_every > 60
        passing = carriage_days < 15
        brief = brief_stays > 0"""
    ).loc[:, "closed":]
    assert unusual.mean().min() > 0.02
    assert unusual.any(axis=1).mean() < 0.5


@pytest.mark.parametrize(
    "extreme",
    [{"days": 1}, {"beds_per_ward": 1}, {"sampling": 0}, {"stay_days": 1, "occupancy": 1}],
)
def test_extreme_hospitals_run(extreme):
    simulation = simulate("unit", **extreme)
    assert "sampled_at" in simulation.tables["swabs"]
    assert set(simulation.truth.tables()) == {"transmissions", "carriage"}
