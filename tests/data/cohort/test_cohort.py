import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from stm.data.cohort.cohort import Cohort, Origin
from stm.data.options import ReadOptions
from stm.errors import InputError


def swabs(**columns):
    return pd.DataFrame(
        {"patient_id": ["1"], "sampled_at": "2021-02-03", "result": "pos"} | columns
    )


def many(**columns):
    """Swabs of as many patients as the columns have cells, which keep their order."""
    size = len(next(iter(columns.values())))
    return swabs(patient_id=[f"p{n:04d}" for n in range(size)], **columns)


def read(table, stays=None, **options):
    return Cohort(table, stays, options=ReadOptions(**options))


def cells(column):
    return [None if pd.isna(value) else value for value in column]


def test_absent_tables_are_empty_and_typed():
    cohort = Cohort(swabs())
    assert cohort.stays.empty
    assert cohort.stays.dtypes.astype(str).to_dict() == {
        **dict.fromkeys(["patient_id", "ward_id", "room_id", "bed_id", "admission_id"], "str"),
        **dict.fromkeys(["start", "end"], "datetime64[us]"),
    }


def test_ids_are_text():
    cohort = Cohort(swabs(patient_id=["007", "7", " =1+1 ", "None", "e\u0301"]))
    assert cells(cohort.swabs["patient_id"]) == ["007", "7", "=1+1", "None", "é"]


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "category", "object"])
def test_typed_ids_match_text(dtype):
    cohort = Cohort(swabs(patient_id=pd.Series([7, 12], dtype=dtype)))
    assert cells(cohort.swabs["patient_id"]) == ["12", "7"]


@pytest.mark.parametrize("gap", ["", "NA", None])
def test_row_with_no_id_is_refused(gap):
    with pytest.raises(InputError, match="swabs, row 2, column 'patient_id': the row has no"):
        Cohort(swabs(patient_id=["1", gap]))


def test_result_words():
    positive = ["POSITIVE", "Pos", "+", "1", "True", "yes", " Detected "]
    negative = ["Negative", "neg", "-", "0", "FALSE", "No", "Not  detected"]
    cohort = Cohort(many(result=[*positive, *negative, "", "Pending", "NA"]))
    assert cells(cohort.swabs["result"]) == [1] * 7 + [0] * 7 + [None] * 3


def test_unknown_results_are_listed_with_the_fix():
    with pytest.raises(InputError, match=r"(?s)row 2.*'growth', 'equivocal'.*data.words.positive"):
        Cohort(many(result=["pos", "growth", "equivocal"]))


@pytest.mark.parametrize(
    "words",
    [
        "{positive: [Growth, 010, on], negative: [off, 1], pending: 1.50}",
        "{Growth: positive, 010: positive, 'on': positive, "
        "off: negative, 1: negative, 1.50: pending}",
    ],
)
def test_word_maps_survive_yaml(words):
    config = OmegaConf.merge(OmegaConf.structured(ReadOptions), OmegaConf.create(f"words: {words}"))
    table = many(result=["GROWTH", "010", "on", "off", "1", "1.50"])
    cohort = Cohort(table, options=OmegaConf.to_object(config))
    assert cells(cohort.swabs["result"]) == [1, 1, 1, 0, 0, None]


def test_word_with_two_meanings_is_refused():
    with pytest.raises(InputError, match="both negative and positive"):
        read(swabs(result="x"), words={"positive": "x", "negative": ["X"]})


def test_a_gap_word_never_hides_a_negative():
    cohort = read(many(result=["-", "?"], room_id=["-", "1"]), missing=["-", "?"])
    assert cells(cohort.swabs["result"]) == [0, None]
    assert cells(cohort.swabs["room_id"]) == [None, "1"]


def test_headers_are_mapped_per_table():
    table = pd.DataFrame({"MRN": ["1"], "Date": "2021-02-03", "Result": "pos"})
    stays = pd.DataFrame({"Patient No": ["1"], "Date": "2021-02-01", "End": ""})
    columns = {
        "patient_id": ["MRN", "patient no"],
        "sampled_at": "Date",
        "stays": {"start": "Date"},
    }
    cohort = read(table, stays, columns=columns)
    assert cohort.stays.loc[0, "start"] == pd.Timestamp("2021-02-01")
    assert cohort.swabs.loc[0, "sampled_at"] == pd.Timestamp("2021-02-03")


def test_a_column_can_be_left_unread_in_one_table():
    cohort = read(swabs(bed_id="A"), columns={"swabs": {"bed_id": None}})
    assert cohort.sources["swabs"].ignored == ["bed_id"]


def test_a_mapped_header_stops_serving_its_own_name():
    cohort = read(swabs(bed_id="12"), columns={"room_id": "bed_id"})
    assert cells(cohort.swabs.loc[0, ["room_id", "bed_id"]]) == ["12", None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"reported_at": "Reprted"}}, "data.columns.reported_at names 'Reprted'"),
        ({"columns": {"patient": "MRN"}}, "Did you mean 'patient_id'"),
        ({"columns": {"MRN": "patient_id"}}, "write data.columns.patient_id=MRN"),
        ({"words": {"postive": ["x"]}}, "Did you mean 'positive'"),
        ({"features": {"swabs": ["pulse"]}}, "not among the extra columns"),
        ({"features": {"swabs": ["organism"]}}, "give its outcome away"),
        ({"date_order": "dayfirst"}, "Did you mean 'day_first'"),
        ({"screened_for": "CPE"}, "has no such column"),
        ({"result_delay_days": -1}, "0 or more"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises(InputError, match=message):
        read(swabs(), **options)


def test_missing_column_suggests_its_mapping():
    with pytest.raises(InputError, match=r"data.columns.sampled_at=Sampled"):
        Cohort(swabs().rename(columns={"sampled_at": "Sampled"}))


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(InputError, match=r"columns 3 \('result'\) and 4 \('Result'\)"):
        Cohort(swabs(Result="neg"))


def test_extra_swab_columns_are_features_only_if_named():
    cohort = read(swabs(**{"Heart Rate": "80", "mic": "4"}), features={"swabs": ["heart rate"]})
    assert cohort.features["swabs"] == ("heart_rate",)
    assert "mic" not in cohort.swabs
    assert cohort.sources["swabs"].ignored == ["mic"]


def test_row_numbers_saved_by_r_or_pandas_are_no_feature():
    patients = pd.DataFrame({"Unnamed: 0": [0], "patient_id": "1", "age": 3})
    assert Cohort(swabs(), patients=patients).features["patients"] == ("age",)


def test_subject_is_the_first_id_filled():
    table = swabs(patient_id=["1", "", ""], bed_id=["A", "A", ""], room_id="2")
    assert sorted(Cohort(table).swabs["subject"]) == ["bed", "patient", "room"]


@pytest.mark.parametrize("site", ["Bed rail", "hand rail", "urine bottle"])
def test_surface_with_several_ids_needs_a_mapping(site):
    table = many(site=["Rectal swab", site], bed_id="A")
    with pytest.raises(InputError, match=r"(?s)row 2, column 'site'.*data.subject_by_site"):
        Cohort(table)
    for mapping in ({site.lower().replace(" ", "_"): "bed"}, {"bed": [site]}):
        subjects = read(table, subject_by_site=mapping).swabs.set_index("site")["subject"]
        assert subjects.to_dict() == {site: "bed", "Rectal swab": "patient"}


def test_subject_needs_its_own_id():
    with pytest.raises(InputError, match="about a bed, but has no bed_id"):
        Cohort(swabs(subject="Bed"))


def test_several_screens_need_a_choice():
    table = many(screened_for=["CPE", "cpe", "MRSA", ""], result=["pos", "neg", "other", "neg"])
    with pytest.raises(InputError, match=r"data.screened_for="):
        Cohort(table)
    with pytest.raises(InputError, match="no swab was screened for 'VRE'"):
        read(table, screened_for="VRE")
    cohort = read(table, screened_for="CPE")
    assert cells(cohort.swabs["result"]) == [1, 0]
    assert sum(cohort.sources["swabs"].left_out.values()) == 2


def test_stay_ends():
    ends = ["", "2021-02-03", "9999-12-31"]
    stays = pd.DataFrame({"patient_id": list("abc"), "start": "2021-02-03 10:00", "end": ends})
    assert cells(Cohort(swabs(), stays).stays["end"]) == [
        None,
        pd.Timestamp("2021-02-03 10:00"),
        None,
    ]
    with pytest.raises(InputError, match=r"stays, row 1, column 'end'.*before it starts"):
        Cohort(swabs(), stays.assign(end="2021-02-02"))


def test_patient_with_two_different_rows_is_refused():
    patients = pd.DataFrame({"patient_id": ["1", "2", "1"], "age": [30, 40, 31]})
    with pytest.raises(InputError, match=r"row 3, column 'age'.*row 1"):
        Cohort(swabs(), patients=patients)


def test_tied_observations_merge_whatever_their_order():
    seen = pd.DataFrame(
        {
            "patient_id": "1",
            "observed_at": "2021-02-03",
            "dose": ["9", "10", "high"],
            "drug": ["b", "", "a"],
            "pulse": [np.nan, 80, 70],
        }
    )
    for rows in (seen, seen[::-1]):
        merged = Cohort(swabs(), observations=rows).observations
        assert merged[["dose", "drug", "pulse"]].to_numpy().tolist() == [["10", "b", 80]]


def test_limits():
    with pytest.raises(InputError, match=r"more than 2 rows.*\n.*data.limits.rows"):
        read(many(result=["pos"] * 3), limits={"rows": 2})
    long = many(sampled_at=["2021-02-03", "2201-02-03", "2021-02-04"])
    with pytest.raises(InputError, match=r"row 2, column 'sampled_at': 2201-02-03.*limit is 50"):
        Cohort(long)
    assert len(Cohort(long, origin=Origin(shifted_dates=True)).swabs) == 3


def test_free_text_is_refused_but_many_diagnoses_are_not():
    patients = pd.DataFrame({"patient_id": range(6000), "note": [f"n{n}" for n in range(6000)]})
    with pytest.raises(InputError, match=r"(?s)'note': 6,000 different.*data.ignore=\[note\]"):
        Cohort(swabs(), patients=patients)
    ignoring = ReadOptions(ignore=["note"])
    assert Cohort(swabs(), patients=patients, options=ignoring).features["patients"] == ()
    patients["note"] = [f"n{n % 2000}" for n in range(6000)]
    assert Cohort(swabs(), patients=patients).patients["note"].nunique() == 2000


def test_tables_are_accepted_again_without_mapping_twice():
    table = many(result=["1", "2"], pulse=["1,5", "high"]).rename(columns={"patient_id": "MRN"})
    cohort = read(
        table,
        columns={"patient_id": "MRN"},
        words={"negative": 1, "positive": 2},
        features={"swabs": ["pulse"]},
    )
    again = Cohort(**cohort.tables(), options=cohort.options)
    assert cells(again.swabs["result"]) == [0, 1]
    assert again.fingerprint == cohort.fingerprint == pickle.loads(pickle.dumps(cohort)).fingerprint


def test_the_users_frame_is_left_alone():
    table = swabs(patient_id=[" 2", "1"])
    before = table.copy()
    cohort = Cohort(table)
    copy = cohort.tables()["swabs"]
    copy.loc[0, "result"] = 0
    assert cells(cohort.swabs["result"]) == [1, 1]
    pd.testing.assert_frame_equal(table, before)


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["1", "01", "b"]), st.integers(1, 3), st.sampled_from(["+", "-", ""])
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=12)
@given(ROWS, ROWS, st.randoms())
def test_fingerprint_depends_on_the_set_of_rows_alone(rows, others, random):
    def fingerprint(rows):
        ids, days, results = zip(*rows, strict=True)
        dates = [f"2021-02-0{day}" for day in days]
        return Cohort(swabs(patient_id=ids, sampled_at=dates, result=results)).fingerprint

    expected = fingerprint(rows)
    assert fingerprint(random.sample(rows * 2, 2 * len(rows))) == expected
    assert (fingerprint(others) == expected) == (set(others) == set(rows))
