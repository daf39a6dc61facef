import json

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.data.targets.summary import summarise


def test_a_small_cohort_worked_by_hand():
    swabs = pd.DataFrame(
        [
            ("anna", "2021-01-01", "negative"),
            ("anna", "2021-01-04", "positive"),
            ("anna", "2021-01-04", "negative"),
            ("bert", "2021-01-02", "negative"),
            ("bert", "2021-01-03", "pending"),
        ],
        columns=["patient_id", "sampled_at", "result"],
    )
    patients = pd.DataFrame(
        {
            "patient_id": ["anna", "bert"],
            "age": [80, 40],
            "surname": ["Keller", "Rochat"],
            "record": [7700123, 7700456],
        }
    )
    summary = summarise(build_task(Cohort(swabs, patients=patients)))
    assert (summary["targets"], summary["positives"], summary["unlabelled"]) == (3, 1, 1)
    assert summary["subjects"] == [2, 2, 1]
    entries = {entry["name"]: entry for entry in summary["characteristics"]}
    assert entries["patient"]["counts"] == [3, 2, 1]
    assert entries["age"]["quartiles"] == [None] * 3
    timeline = summary["timeline"]
    assert (timeline["negative"], timeline["positive"]) == ([2], [1])
    text = json.dumps(summary, allow_nan=False)
    assert not [word for word in ("anna", "bert", "Keller", "7700") if word in text]


def test_quartiles_are_nobodys_own_value():
    swabs = pd.DataFrame(
        {"patient_id": range(9), "sampled_at": "2021-01-01", "result": [1] + [0] * 8}
    )
    patients = pd.DataFrame({"patient_id": range(9), "weight": 41.3 + 10 * np.arange(9)})
    entries = summarise(build_task(Cohort(swabs, patients=patients)))["characteristics"]
    assert entries[-1]["quartiles"] == [[60, 80, 100], [70, 85, 105], None]


def test_the_summary_of_a_large_cohort_stays_small():
    number = np.arange(6000)
    swabs = pd.DataFrame(
        {
            "patient_id": (number % 1009).astype(str),
            "sampled_at": pd.Timestamp("2015-01-01") + pd.to_timedelta(number // 2, "D"),
            "result": np.where(number % 10, "negative", "positive"),
        }
    )
    summary = summarise(build_task(Cohort(swabs)))
    assert sum(summary["timeline"]["positive"]) == 600
    assert len(json.dumps(summary)) < 3000
