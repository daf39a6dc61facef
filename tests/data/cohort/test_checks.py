import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stm.data.cohort.checks import find_problems
from stm.data.cohort.cohort import Cohort
from stm.data.options import ReadOptions
from stm.data.sources.files import read_cohort

SIZE = 80


@pytest.fixture
def tables():
    """A faultless ward: each patient has one swab, and leaves their bed as the next arrives."""
    ids = [f"{n:05d}" for n in range(SIZE)]
    days = pd.date_range("2021-02-01", periods=SIZE)
    swabs = {"patient_id": ids, "sampled_at": days, "result": np.arange(SIZE) % 2}
    stays = {"patient_id": ids, "start": days, "end": days.shift(1), "room_id": "1", "bed_id": "A"}
    return {
        "swabs": pd.DataFrame(swabs).assign(reported_at=days.shift(2)),
        "stays": pd.DataFrame(stays),
        "patients": pd.DataFrame({"patient_id": ids, "age": np.arange(SIZE) % 7}),
    }


def found(tables, **options):
    findings = find_problems(Cohort(**tables, options=ReadOptions(**options)))
    assert not any("000" in finding.summary for finding in findings), "an id is in a summary"
    return {finding.kind: finding.text for finding in findings}


def test_a_clean_cohort_has_no_findings(tables):
    assert found(tables) == {}


@pytest.mark.parametrize(
    ("table", "column", "value", "kind"),
    [
        ("swabs", "sampled_at", pd.Timestamp("2021-02-03"), "outside_stays"),
        ("swabs", "reported_at", pd.Timestamp("2021-02-03"), "reported_before_sampled"),
        ("swabs", "sampled_at", pd.Timestamp("2012-02-10"), "mistyped_year"),
        ("swabs", "reported_at", pd.Timestamp("2022-02-12"), "mistyped_year"),
        ("stays", "start", pd.Timestamp("2020-02-10"), "mistyped_year"),
        ("swabs", "patient_id", "stranger", "unmatched_id"),
        ("stays", "room_id", "Unknown", "placeholder_id"),
        ("swabs", "patient_id", "1.23E+11", "rounded_id"),
    ],
)
def test_a_fault_is_traced_to_its_cell(tables, table, column, value, kind):
    tables[table].loc[9, column] = value
    text = found(tables)[kind]
    assert f"1 row of {table}" in text
    assert f"{table}, row 10, column '{column}'" in text


def test_a_swab_on_the_end_date_is_inside_the_stay(tables):
    tables["swabs"]["sampled_at"] += pd.Timedelta("1D 15h")
    assert found(tables) == {}


def test_a_wrong_year_inside_the_cohorts_span(tables):
    for table, column in (("swabs", "sampled_at"), ("stays", "start")):
        tables[table][column] = pd.date_range("2021-02-01", periods=SIZE, freq="10D")
    tables["stays"]["end"] = tables["stays"]["start"] + pd.Timedelta("3D")
    tables["swabs"] = tables["swabs"].drop(columns="reported_at")
    tables["swabs"].loc[0, "sampled_at"] = pd.Timestamp("2022-02-01")
    assert "swabs, row 1," in found(tables)["mistyped_year"]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 4), st.integers(0, 3)), max_size=5))
def test_overlaps_are_found_when_a_pairwise_search_finds_them(rows):
    stays = pd.DataFrame(rows, columns=["patient_id", "start", "days"]).assign(bed_id="A")
    stays["end"] = stays["start"] + stays.pop("days") + 44230
    stays["start"] += 44230
    swabs = pd.DataFrame({"patient_id": ["a"], "sampled_at": 44230, "result": 1})
    expected = {
        "overlapping_stays" if one[0] == other[0] else "shared_bed"
        for one, other in itertools.combinations(set(rows), 2)
        if max(one[1], other[1]) < min(one[1] + one[2], other[1] + other[2])
    }
    kinds = set(found({"swabs": swabs, "stays": stays}, end_dates="exclusive"))
    assert kinds & {"overlapping_stays", "shared_bed"} == expected


def test_ids_that_lost_their_zeros(tables):
    tables["stays"]["patient_id"] = tables["stays"]["patient_id"].astype(int)
    text = found(tables)["near_matching_ids"]
    assert "80 values of patient_id" in text
    assert "'00000' in swabs and '0' in stays" in text


def test_007_and_7_in_one_table_are_two_patients(tables):
    for table in tables.values():
        table.loc[8, "patient_id"] = "7"
    assert "would be one id" in found(tables)["near_matching_ids"]
    assert found(tables, ids="exact") == {}


def test_ignored_columns_and_dropped_rows_are_told(tables):
    tables["swabs"] = pd.concat([tables["swabs"], tables["swabs"][:3]]).assign(Comment="x")
    findings = found(tables)
    assert "'Comment'" in findings["ignored_columns"]
    assert "3 repeated" in findings["rows_left_out"]


@pytest.mark.parametrize("table", ["swabs", "stays", "patients", "observations"])
@pytest.mark.parametrize("cells", [(9.5, 1.5), ("none", "contact"), (None, "isolated")])
def test_a_feature_that_gives_the_result_away(tables, table, cells):
    tables["observations"] = tables["stays"][["patient_id"]].assign(observed_at="2021-02-01")
    tables[table]["leak"] = cells * (SIZE // 2)
    features = {table: ["leak"]} if table in ("swabs", "stays") else {}
    assert f"'leak' of {table}" in found(tables, features=features)["giveaway_feature"]


def test_a_name_for_each_patient_gives_nothing_away(tables):
    tables["patients"]["name"] = "name " + tables["patients"]["patient_id"]
    assert set(found(tables)) == {"rare_categories"}


def test_too_few_positives_counts_each_subject_and_day_once(tables):
    swabs = tables["swabs"].assign(result=np.arange(SIZE) < 4)
    tables["swabs"] = pd.concat([swabs.assign(isolate=n) for n in range(10)])
    assert "4 positive results" in found(tables)["few_positives"]


def test_untidy_features_and_sites(tables):
    tables["patients"]["age"] = ["<1", *range(1, SIZE)]
    tables["patients"]["sex"] = ["male", *["Male"] * (SIZE - 1)]
    tables["swabs"]["site"] = "Waschbecken"
    assert set(found(tables)) == {"words_among_numbers", "unknown_site"}


def test_the_open_cohorts(real_data):
    texts = [finding.summary for finding in find_problems(read_cohort(real_data / "kpc-ltach"))]
    assert any("outside any stay" in text and "107 rows" in text for text in texts)
    assert find_problems(read_cohort(real_data / "neonatal-esbl")) == []
