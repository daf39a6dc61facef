"""Targets, places and folds on cohorts small enough to work by hand."""

from io import StringIO
from math import log1p

import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import NEVER, date_text, parse_day
from stm.data.targets.build import build_task
from stm.data.targets.features import feature_table
from stm.data.targets.folds import final_fold, outer_folds
from stm.errors import InputError
from stm.settings import settings_from


def task_of(swabs, stays=None, **settings):
    tables = [
        text and pd.read_csv(StringIO(text), dtype=str, skipinitialspace=True)
        for text in (swabs, stays)
    ]
    return build_task(Cohort(*tables), settings_from(settings))


def test_a_target_is_positive_if_any_swab_is_and_unlabelled_while_one_is_pending():
    rows = task_of(
        """patient_id,sampled_at,reported_at,site,condition,result
        a,2024-01-01 08:00,2024-01-02 23:59,rectal,routine,neg
        a,2024-01-01 09:00,2024-01-05 00:00,nose,routine,pos
        a,2024-01-01 10:00,,rectal,transfer,neg
        b,2024-01-01 08:00,,rectal,routine,neg
        b,2024-01-01 08:00,,nose,routine,pending
        c,2024-01-01 08:00,,rectal,routine,pos
        c,2024-01-01 08:00,,nose,routine,pending"""
    ).rows
    assert rows["subject_id"].tolist() == ["a", "a", "b", "c"]
    np.testing.assert_array_equal(rows["label"], [1, 0, np.nan, 1])
    assert date_text(rows["known_day"][:2]) == ["2024-01-06", "2024-01-04"]
    assert rows["known_day"][2:].tolist() == [NEVER, NEVER]


def test_acquisition_needs_a_known_negative_and_no_known_positive():
    results = {1: "neg", 3: "neg", 4: "pos", 6: "pos", 7: "neg", 20: "neg"}
    swabs = "".join(f"\na,2024-01-{day:02d},{result}" for day, result in results.items())
    rows = task_of("patient_id,sampled_at,result" + swabs, target={"outcome": "acquisition"}).rows
    # The negative of the 1st is known from the 4th, and the positive of the 4th from the 7th.
    np.testing.assert_array_equal(rows["label"], [np.nan, np.nan, 1, 1, np.nan, np.nan])


STAYS = """patient_id,start,end,ward_id,room_id
    a,2024-01-01 10:00,2024-01-03 12:00,W,1
    a,2024-01-03 12:00,2024-01-05,W,2
    a,2024-01-09,,W,3"""


@pytest.mark.parametrize(
    ("sampled", "room", "days_in_hospital"),
    [
        ("2024-01-01 08:00", "1", 0),
        ("2024-01-03 11:59", "1", 2),
        ("2024-01-03 12:00", "2", 2),
        ("2024-01-05 15:00", "2", 4),
        ("2024-01-06 00:00", "", np.nan),
        ("2024-02-01 00:00", "3", 23),
    ],
)
def test_a_swab_is_placed_by_its_stay(sampled, room, days_in_hospital):
    task = task_of(f"patient_id,sampled_at,result\na,{sampled},neg", STAYS)
    assert task.rows["room_id"].fillna("")[0] == room
    found = task.view(feature_table)["length_of_stay"][0]
    assert found == pytest.approx(log1p(days_in_hospital), nan_ok=True)


def test_the_census_is_taken_at_midnight_and_sightings_stand_in_for_stays():
    record = task_of(
        """patient_id,subject,sampled_at,result,ward_id,room_id
        b,patient,2023-12-01,neg,W,1
        a,patient,2024-01-10,neg,,""",
        STAYS,
    ).record
    census = record.census.assign(
        who=record.entities.names(record.census["entity"].to_numpy()),
        room=record.entities.names(record.census["room"].to_numpy()),
        day=record.census["day"] - parse_day("2023-12-31", "day"),
    ).query("day <= 10")
    found = census.groupby(["who", "room"])["day"].agg(list).to_dict()
    assert found == {
        ("a", "1"): [2, 3],
        ("a", "2"): [4],
        ("a", "3"): [9, 10],
        ("b", "1"): list(range(-29, -15)),
    }


def test_ward_positivity_counts_the_results_of_the_last_30_days():
    task = task_of(
        """patient_id,subject,sampled_at,result,ward_id
        a,patient,2024-01-01,pos,W
        b,patient,2024-01-10,neg,W
        c,patient,2024-01-10,neg,V
        d,patient,2024-02-02,neg,W
        e,patient,2024-02-03,neg,W"""
    )
    np.testing.assert_array_equal(
        task.view(feature_table)["ward_positivity"], [np.nan, 1, np.nan, 0.5, 0]
    )


def test_a_fold_trains_on_the_labels_known_when_it_starts():
    swabs = "".join(f"\np{day},2024-01-{day:02d},{day % 2}" for day in range(1, 31))
    cv = {"test_starts": ["2024-01-26", "2024-01-19"], "interval_days": 7, "inner_folds": 2}
    task = task_of("patient_id,sampled_at,result" + swabs, cv=cv)

    def days(rows):
        assert (np.diff(rows) == 1).all()
        return rows[0] + 1, rows[-1] + 1

    first, second = outer_folds(task)
    assert (days(first.train), days(first.test)) == ((1, 16), (19, 25))
    assert (days(second.train), days(second.test)) == ((1, 23), (26, 30))
    inner = [(days(split.train), days(split.validate)) for split in first.inner]
    assert inner == [((1, 2), (5, 11)), ((1, 9), (12, 16))]
    assert days(final_fold(task).train) == (1, 30)


@pytest.mark.parametrize(
    "cv", [{}, {"interval_days": 7}, {"folds": 1}, {"split": "patient"}, {"split": "random"}]
)
def test_no_target_is_tested_twice_or_learnt_from_too_soon(messy, cv):
    task = build_task(messy(3, days=60, patients=30), settings_from({"cv": cv}))
    folds, rows = outer_folds(task), task.rows
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) and 0.35 < len(tested) / len(task.labelled) < 0.65
    for fold in folds:
        assert set(fold.validated) <= set(fold.train) and fold.inner
        for train, test in [(fold.train, fold.test), *((s.train, s.validate) for s in fold.inner)]:
            assert not set(train) & set(test)
            if cv.get("split") == "patient":
                assert not set(rows["group"][train]) & set(rows["group"][test])
            elif "split" not in cv:
                assert rows["known_day"][train].max() <= rows["day"][test].min()


def test_one_day_of_swabs_cannot_be_validated():
    with pytest.raises(InputError, match="several dates"):
        outer_folds(task_of("patient_id,sampled_at,result\na,2024-01-01,1\nb,2024-01-01,0"))
