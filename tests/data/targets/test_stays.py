import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text, parse_day
from stm.data.sources.mimic import read_mimic
from stm.data.targets.build import build_screening_task, build_task
from stm.data.targets.features import feature_table
from stm.errors import InputError
from stm.settings import Settings, Target

SIX_GROUPS = ["blood", "gastric", "respiratory", "skin", "tissue", "urine"]


def january(time):
    return time and f"2021-01-{time}"


@pytest.fixture(scope="module")
def cohort():
    stays = [
        ("late", "02 10:00", "09 10:00", "A", "1"),
        ("early", "02 10:00", "09 10:00", "A", "1"),
        ("emergency", "02 01:00", "09 10:00", "A", "2"),
        ("short", "02 10:00", "03 10:00", "A", "2"),
        ("mover", "02 10:00", "03 10:00", "B", "3"),
        ("mover", "03 10:00", "08 10:00", "B", "4"),
        ("mover", "08 10:00", "12 10:00", "A", "1"),
        ("waiting", "02 10:00", "09 10:00", "B", "3"),
        ("open", "10 10:00", None, "B", "3"),
    ]
    swabs = [
        ("late", "06 08:00", "15 08:00", "positive", "E. coli", "urine"),
        ("early", "02 12:00", "05 08:00", "positive", "K. pneumoniae", "sputum"),
        ("emergency", "01 22:00", "03 08:00", "positive", "E. coli", "blood"),
        ("mover", "07 08:00", "08 08:00", "negative", None, "urine"),
        ("waiting", "06 08:00", None, "pending", None, "urine"),
        ("open", "13 08:00", "14 08:00", "positive", "E. coli", "urine"),
    ]
    return Cohort(
        pd.DataFrame(
            [(who, january(taken), january(told), *rest) for who, taken, told, *rest in swabs],
            columns=["patient_id", "sampled_at", "reported_at", "result", "organism", "site"],
        ),
        pd.DataFrame(
            [(who, january(start), january(end), *place) for who, start, end, *place in stays],
            columns=["patient_id", "start", "end", "ward_id", "room_id"],
        ),
    )


def settings(**target):
    return Settings(target=Target(unit="stay", **target))


def by_stay(task, values):
    return dict(zip(task.rows["subject_id"] + " " + task.rows["ward_id"], values, strict=True))


def test_a_prospective_label_comes_from_later_cultures(cohort):
    task = build_task(cohort, settings())
    rows = task.rows
    assert by_stay(task, rows["label"].fillna(-1)) == {
        "late A": 1, "early A": 0, "mover B": 0, "mover A": 0, "waiting B": -1, "open B": -1
    }  # fmt: skip
    days, known = (by_stay(task, date_text(rows[name])) for name in ("day", "known_day"))
    assert (days["late A"], days["mover A"]) == ("2021-01-04", "2021-01-10")
    assert (known["late A"], known["early A"]) == ("2021-01-16", "2021-01-12")
    assert by_stay(task, rows["room_id"])["mover B"] == "4"


def test_in_hindsight_every_stay_is_a_target_and_admission_cultures_count(cohort):
    task = build_task(cohort, settings(results_known="sampled"))
    assert by_stay(task, task.rows["label"].fillna(-1)) == {
        "late A": 1, "early A": 1, "emergency A": 1, "short A": 0, "mover B": 0, "mover A": 0,
        "waiting B": -1, "open B": -1,
    }  # fmt: skip
    assert task.rows.query("positive_on_admission")["subject_id"].tolist() == ["emergency"]
    assert not task.rows["stratum_known_carrier"].any()
    assert task.rows["target_id"].is_unique


def test_a_stratum_of_positives_stands_against_all_negatives(cohort, monkeypatch):
    assert build_task(cohort, settings(results_known="sampled")).rows.filter(like="species").empty
    monkeypatch.setattr("stm.data.targets.stay.strata.LEAST_PATIENTS", 1)
    rows = build_task(cohort, settings(results_known="sampled")).rows
    for name, positives in {
        "species: Escherichia coli": {"late", "emergency"},
        "specimen: respiratory": {"early"},
    }.items():
        assert set(rows.loc[rows[f"stratum_{name}"], "subject_id"]) == {
            "short",
            "mover",
            *positives,
        }
    brief = rows[rows["stratum_length_of_stay: 0-4 days"] & rows["label"].notna()]
    assert brief["subject_id"].tolist() == ["short"]


def test_the_studys_features_by_hand(cohort):
    task = build_task(cohort, settings(results_known="sampled"))
    features = feature_table(task)
    late, mover = (
        features.loc[by_stay(task, features.index)[key]] for key in ("late A", "mover A")
    )
    counts = ["ward_patients", "ward_colonised", "days_in_ward", "days_in_hospital"]
    np.testing.assert_allclose(np.expm1(late[counts].astype(float)), [4, 2, 7, 7])
    np.testing.assert_allclose(np.expm1(mover[counts].astype(float)), [3, 3, 4, 10])
    assert (late["ward_pressure"], mover["previous_ward"]) == (0.5, "ward B")


def test_the_balanced_scenario_keeps_the_whole_graph(cohort):
    task = build_task(
        cohort, settings(results_known="sampled", balanced=True, organisms=["E. coli"])
    )
    assert sorted(task.rows["label"]) == [0, 0, 1, 1]
    assert len(task.nodes) == 8
    with pytest.raises(InputError, match="time rule"):
        build_task(cohort, settings(balanced=True))


@pytest.mark.parametrize("results_known", ["reported", "sampled"])
def test_screening_asks_about_every_open_stay(cohort, results_known):
    day = parse_day("2021-01-09", "as_of")
    rows = build_screening_task(cohort, settings(results_known=results_known), day).rows
    asked = rows[rows["day"] == day]
    assert sorted(asked["subject_id"]) == ["early", "emergency", "late", "mover", "waiting"]
    assert asked["label"].isna().all() and rows["day"].max() == day


def test_a_cohort_without_stays_is_refused(cohort):
    with pytest.raises(InputError, match="'stays' table"):
        build_task(Cohort(cohort.swabs), settings())


@pytest.mark.parametrize(("version", "name", "stays"), [(3, "iii", 395), (4, "iv", 915)])
def test_the_demos_say_what_they_cannot_show(real_data, version, name, stays):
    demo = read_mimic(real_data / f"mimic-{name}-demo", version, cache=False)
    target = {"organisms": ["enterobacteriaceae"], "sites": SIX_GROUPS}
    task = build_task(demo, settings(results_known="sampled", **target))
    said = " ".join(task.notes)
    assert len(task.labelled) == stays
    assert "nearly empty" in said and "too few positives" in said
