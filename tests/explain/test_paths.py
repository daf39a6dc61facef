import itertools
import runpy
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.simulation import simulate
from stm.data.sources.files import read_cohort
from stm.errors import InputError
from stm.explain.paths import likely_paths
from stm.explain.paths.evidence import Evidence


def march(day):
    return date(2024, 3, day)


def ward(stays, swabs, contacts=()):
    """Rows have days of March. Ann is negative on the 5th and positive on the 20th."""

    def table(rows, names):
        rows = [[str(march(v)) if isinstance(v, int) else v for v in row] for row in rows]
        return pd.DataFrame(rows, columns=names.split()) if rows else None

    return Cohort(
        table([("ann", 5, "neg"), ("ann", 20, "pos"), *swabs], "patient_id sampled_at result"),
        table(stays, "patient_id start end ward_id room_id bed_id"),
        contacts=table(contacts, "patient_id staff_id contact_at"),
    )


def chain(path):
    return [(step.kind, step.id) for step in path.steps]


def test_a_roommate_outranks_a_carrier_down_the_corridor():
    stays = [
        ("ann", 5, 25, "W", "1", "a"),
        ("bob", 10, 11, "W", "1", "b"),
        ("cy", 10, 11, "W", "2", "a"),
        ("di", 10, 11, "X", "1", "b"),
    ]
    cohort = ward(stays, [(name, 10, "pos") for name in ("bob", "cy", "di")])
    first, second = likely_paths(cohort, "ann")
    assert str(first) == "patient bob -> room 1 (2024-03-10) -> patient ann"
    assert chain(second) == [("patient", "cy"), ("ward", "W"), ("patient", "ann")]
    assert first.steps[1].ward_id == "W"
    assert (first.steps[0].positive_on, first.steps[-1].positive_on) == (march(10), march(20))
    assert first.weight + second.weight == pytest.approx(1)
    assert likely_paths(cohort, "ann", top=1) == [first]


def test_a_bed_passes_it_forwards_in_time_only():
    stays = [
        ("bob", 1, 5, "W", "1", "a"),
        ("ann", 5, 12, "W", "1", "a"),
        ("cy", 12, 19, "W", "1", "a"),
    ]
    (path,) = likely_paths(ward(stays, [("bob", 3, "pos"), ("cy", 12, "pos")]), "ann")
    assert str(path) == "patient bob -> bed a (2024-03-03 to 2024-03-05) -> patient ann"


def test_staff_link_wards():
    stays = [("ann", 5, 25, "W", "1", "a"), ("bob", 1, 25, "X", "1", "a")]
    contacts = [
        ("bob", "nurse", 8),
        ("ann", "nurse", 9),
        ("ann", "porter", 9),
        ("bob", "porter", 10),
    ]
    (path,) = likely_paths(ward(stays, [("bob", 3, "pos")], contacts), "ann")
    assert str(path) == "patient bob -> staff nurse (2024-03-08 to 2024-03-09) -> patient ann"


def test_an_untested_patient_can_carry_it_between_wards():
    stays = [
        ("bob", 1, 8, "X", "9", "a"),
        ("cy", 2, 8, "X", "9", "b"),
        ("cy", 8, 15, "W", "1", "b"),
        ("ann", 5, 25, "W", "1", "a"),
    ]
    (path,) = likely_paths(ward(stays, [("bob", 1, "pos")]), "ann")
    assert [step.id for step in path.steps] == ["bob", "9", "cy", "1", "ann"]
    assert path.steps[2].positive_on is None


def test_negatives_count_against_exposure_before_them():
    stays = [
        ("ann", 1, 25, "W", "1", "a"),
        ("bob", 1, 5, "W", "1", "b"),
        ("cy", 6, 9, "W", "1", "b"),
    ]
    paths = likely_paths(ward(stays, [("bob", 1, "pos"), ("cy", 6, "pos")]), "ann")
    assert [path.source for path in paths] == ["cy", "bob"]


def test_a_result_counts_only_once_it_is_known():
    stays = [("ann", 5, 25, "W", "1", "a"), ("bob", 5, 25, "W", "1", "b")]
    cohort = ward(stays, [("bob", 10, "pos")])
    assert likely_paths(cohort, "ann", as_of="2024-03-12") == []
    (path,) = likely_paths(cohort, "ann", as_of=march(13))
    assert (path.source, path.steps[-1].positive_on) == ("bob", None)


def test_a_later_carrier_is_no_source():
    stays = [("ann", 5, 25, "W", "1", "a"), ("bob", 5, 25, "W", "1", "b")]
    assert likely_paths(ward(stays, [("bob", 21, "pos")]), "ann") == []


def typed(strains):
    stays = [
        ("ann", 5, 25, "W", "1", "a"),
        ("bob", 5, 20, "W", "1", "b"),
        ("cy", 5, 20, "W", "2", "a"),
    ]
    tables = ward(stays, [("bob", 10, "pos"), ("cy", 10, "pos")]).tables()
    swabs = tables["swabs"]
    swabs["strain"] = swabs["patient_id"].map(strains).where(swabs["result"] == 1)
    return [path.source for path in likely_paths(Cohort(**tables), "ann")]


def test_no_path_joins_two_strains():
    assert typed({"bob": "ST1"}) == ["bob", "cy"]
    assert typed({"ann": "ST2", "bob": "ST1"}) == ["cy"]
    assert typed({"ann": "ST2", "bob": "st2", "cy": "ST1"}) == ["bob"]


def test_a_room_that_stays_positive_with_no_carrier_is_a_source():
    days = pd.date_range("2023-10-01", "2024-03-20", freq="14D")
    rooms = pd.DataFrame({"sampled_at": days, "ward_id": "W", "subject": "room"})
    tables = ward([("ann", 5, 25, "W", "1", "a")], []).tables()

    def paths(result):
        others = [
            rooms.assign(room_id=str(k), result=float(k == 1 and result)) for k in range(1, 9)
        ]
        swabs = pd.concat([tables["swabs"], *others], ignore_index=True)
        return likely_paths(Cohort(**tables | {"swabs": swabs}), "ann")

    (path,) = paths(True)
    assert chain(path) == [("room", "1"), ("patient", "ann")]
    assert path.steps[0].start == date(2023, 10, 1)
    assert paths(False) == []


def test_swabs_with_no_places_give_no_paths():
    assert likely_paths(ward([], [("bob", 10, "pos")]), "ann") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Ann",), "No patient has the id 'Ann'"),
        (("ann", "May"), "as_of"),
        (("ann", None, 0), "top"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        likely_paths(ward([], []), *arguments)


def test_smoothing_equals_a_sum_over_all_histories():
    results = pd.DataFrame({"entity": 0, "day": [1, 4], "positive": [False, True]})
    rates = {"sensitivity": 0.8, "false_positives": 0.01, "importation": 0.1}
    rates |= {"clearance": -np.log(119 / 120), "background": 0.002, "ward": 0.01, "roommate": 0.02}
    evidence = Evidence(results, np.arange(6), rates)
    chance = evidence.carrying(np.array([0]), np.ones((1, 6), bool))[0]
    step = [[0.995, 0.005], [1 / 120, 119 / 120]]
    histories = np.array(list(itertools.product([0, 1], repeat=6)))
    weights = [
        [0.9, 0.1][states[0]]
        * np.prod([step[a][b] for a, b in itertools.pairwise(states)])
        * [0.99, 0.2][states[1]]
        * [0.01, 0.8][states[4]]
        for states in histories
    ]
    assert chance == pytest.approx(np.average(histories, axis=0, weights=weights))


def cut(tables, day):
    swabs, stays, contacts = tables["swabs"], tables.get("stays"), tables["contacts"]
    swabs = swabs[swabs["sampled_at"] < day]
    swabs = swabs.assign(result=swabs["result"].where(swabs["reported_at"] < day))
    if stays is not None:
        stays = stays[stays["start"] <= day].assign(end=lambda s: s["end"].where(s["end"] <= day))
    changed = {"swabs": swabs, "stays": stays, "contacts": contacts[contacts["contact_at"] <= day]}
    return Cohort(**tables | changed)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"clock_times": True},
        {"record_stays": False},
        {"record_rooms": False, "record_beds": False},
    ],
)
def test_paths_run_forwards_and_ignore_all_that_came_later(options):
    simulation = simulate("unit", 1, wards=2, days=100, importation=0.25, bed_swabs=0.5, **options)
    day = pd.Timestamp("2024-03-01")
    known = cut(simulation.tables, day)
    recent = known.swabs.query("sampled_at > '2024-02-24'")["patient_id"].dropna().unique()
    paths = []
    for patient in recent[:3]:
        found = likely_paths(simulation.cohort, patient, day)
        assert found == likely_paths(known, patient, day)
        paths += found
    assert len(paths) > 4
    for path in paths:
        assert all(step.start <= step.end <= day.date() for step in path.steps)
        assert all(a.end == b.start for a, b in itertools.pairwise(path.steps))


def test_the_top_path_beats_the_most_recent_positive_roommate(monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.syspath_prepend(root)
    score = runpy.run_path(str(root / "benchmarks" / "paths.py"))["score"]
    rates = score(simulate("hospital", 11), most=30).mean()
    assert rates["top path"] > rates.filter(like="room-mate").max() > 0.1


def test_real_paths_start_at_a_carrier_who_shared_the_place(real_data):
    cohort = read_cohort(real_data / "kpc-ltach")
    carriers = set(cohort.swabs.query("result == 1")["patient_id"])
    paths = [path for p in sorted(carriers)[:8] for path in likely_paths(cohort, p)]
    assert paths
    for source, link, *_ in (path.steps for path in paths):
        stays = cohort.stays[cohort.stays["patient_id"] == source.id]
        assert source.id in carriers
        assert link.id in set(stays[f"{link.kind}_id"])
