"""Rows whose meaning depends on other rows, and cells that could mean two things."""

import io

import pandas as pd
import pytest

from stm.data import Cohort, ReadOptions, build_task
from stm.data.cohort.checks import find_problems
from stm.data.cohort.time_rule import parse_day
from stm.data.targets.build import build_screening_task
from stm.data.targets.features import feature_table
from stm.errors import InputError
from stm.learners.pretrained import INPUTS
from stm.settings import Settings, settings_from

SWAB = "patient_id,sampled_at,result\na,2022-05-02,neg"


def table(text):
    lines = "\n".join(line.strip() for line in text.strip().splitlines())
    return pd.read_csv(io.StringIO(lines), dtype="str", keep_default_na=False)


def cohort(swabs=SWAB, stays=None, **options):
    return Cohort(table(swabs), stays and table(stays), options=ReadOptions(**options))


def dates(times):
    return times.dt.strftime("%m-%d").fillna("").tolist()


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("a,2022-05-02,pending,7,nose\na,2022-05-02 09:30,neg,7,nose", [0]),
        ("a,2022-05-02,,,nose\na,2022-05-02,neg,,nose", [0]),
        ("a,2022-05-02,pending,7,\na,2022-05-02,pos,7,nose", [1]),
        ("a,2022-05-02,pending,7,groin\na,2022-05-02,neg,7,nose", [-1]),
        ("a,2022-05-02,pending,8,nose\na,2022-05-02,neg,7,nose", [-1]),
        ("b,2022-05-02,pending,7,nose\na,2022-05-02,neg,7,nose", [0, -1]),
    ],
)
def test_a_result_supersedes_only_its_own_pending_row(rows, labels):
    task = build_task(cohort("patient_id,sampled_at,result,specimen_id,site\n" + rows))
    assert task.rows["label"].fillna(-1).tolist() == labels
    assert (task.rows["known_day"][task.rows["label"].notna()] == parse_day("2022-05-05", "")).all()


@pytest.mark.parametrize(
    ("rows", "ends"),
    [
        ("a,1,N,1,2022-05-01,\na,1,N,1,2022-05-01,2022-05-09", ["05-09"]),
        ("a,1,N,1,2022-05-01,\na,1,N,2,2022-05-01,2022-05-09", ["05-09", "05-09"]),
        ("a,1,ED,,2022-05-01,2022-05-01\na,1,N,1,2022-05-01,", ["05-01", ""]),
        (
            "a,1,N,1,2022-05-01,2022-05-01\na,1,X,,2022-05-01,2022-05-01\na,1,N,1,2022-05-01,",
            ["05-01", "05-01", ""],
        ),
        ("a,1,N,1,2022-05-01,\na,2,S,1,2022-06-01,2022-06-09", ["06-01", "06-09"]),
        ("a,1,N,1,2022-05-01,\na,1,Theatre,,2022-05-03,2022-05-04", ["", "05-04"]),
    ],
)
def test_an_open_stay_ends_when_a_later_export_says_so(rows, ends):
    stays = cohort(stays="patient_id,admission_id,ward_id,room_id,start,end\n" + rows).stays
    assert dates(stays["end"]) == ends


def moves(*gaps, admissions=True):
    rows = [
        f"p{k},{k if admissions else ''},{ward},2022-05-{start:02d},2022-05-{end:02d}"
        for k, gap in enumerate(gaps)
        for ward, start, end in (("N", 1, 10), ("S", 10 + gap, 25))
    ]
    return "\n".join(["patient_id,admission_id,ward_id,start,end", *rows])


@pytest.mark.parametrize(
    ("stays", "convention"),
    [
        (moves(1, 1), "inclusive"),
        (moves(1, 1, 1, admissions=False), "inclusive"),
        (moves(0, 0), "exclusive"),
        (moves(5), "exclusive"),
        (moves(*[0] * 20, 1), "exclusive"),
        (moves(1, 2, 4, 6, admissions=False), "exclusive"),
    ],
)
def test_the_rows_show_whether_an_end_date_is_the_last_day(stays, convention):
    read = cohort(stays=stays)
    assert read.conventions["end_dates"] == convention
    assert dates(read.stays["end"])[0] == {"inclusive": "05-11", "exclusive": "05-10"}[convention]
    again = Cohort(**read.tables(), options=ReadOptions(end_dates=convention))
    assert again.fingerprint == read.fingerprint


def test_mixed_end_dates_need_the_option():
    with pytest.raises(InputError, match=r"data\.end_dates=inclusive"):
        cohort(stays=moves(0, 0, 1, 1))
    assert dates(cohort(stays=moves(0, 1), end_dates="inclusive").stays["end"])[0] == "05-11"


@pytest.mark.parametrize(
    ("times", "days"),
    [
        (["2022-01-05T23:30+01:00", "2022-07-05T23:30+02:00"], ["01-05", "07-05"]),
        (["2022-01-05T00:00:00Z", "2022-01-06T00:00:00Z"], ["01-05", "01-06"]),
        (["2022-01-05T23:30Z", "2022-01-06T00:30+01:00"], None),
        (["2022-01-05 23:30 UTC", "2022-01-06 08:00 UTC"], None),
        (["2022-01-05T18:30-05:00", "2022-01-06T00:30+01:00"], None),
        (pd.to_datetime(["2022-01-05 23:30", "2022-01-06 08:00"], utc=True), None),
    ],
)
def test_a_swab_is_on_the_day_of_the_wards_clock(times, days):
    swabs = pd.DataFrame({"patient_id": ["a", "b"], "sampled_at": times, "result": "neg"})
    if days is None:
        with pytest.raises(InputError, match=r"data\.timezone"):
            Cohort(swabs)
    read = Cohort(swabs, options=ReadOptions(timezone=None if days else "Europe/Zurich"))
    assert dates(read.swabs["sampled_at"]) == (days or ["01-06", "01-06"])


@pytest.mark.parametrize(
    "site",
    ["Environment", "ENV swab", "bedrail", "shower drain", "staff hands", "tap", "Hand rail"],
)
def test_a_surface_is_never_a_patient(site):
    swabs = f"patient_id,sampled_at,result,site\na,2022-05-02,neg,nose\nE1,2022-05-02,pos,{site}"
    with pytest.raises(InputError, match="sounds like a surface"):
        cohort(swabs)
    assert cohort(swabs, subject_by_site={site: "ignore"}).swabs["patient_id"].tolist() == ["a"]


@pytest.mark.parametrize(
    "site", ["wound bed", "ascitic tap", "drain fluid", "skin surface", "floor of mouth"]
)
def test_a_body_site_that_sounds_like_a_surface_is_a_patients(site):
    read = cohort(f"patient_id,sampled_at,result,site\na,2022-05-02,neg,{site}")
    assert read.swabs["subject"].tolist() == ["patient"]


@pytest.mark.parametrize("site", ["groin", ""])
def test_an_id_on_a_patients_first_row_alone_is_refused(site):
    rows = [
        f"{f'p{k}' * (day == 1)},{k},2022-05-0{day},neg,{site}"
        for k in range(4)
        for day in (1, 4, 8)
    ]
    with pytest.raises(InputError, match=r"(?is)no patient_id.*8 rows.*fill"):
        cohort("\n".join(["patient_id,bed_id,sampled_at,result,site", *rows]))


@pytest.mark.parametrize(
    ("header", "tests"),
    [
        ("Auftrag", ("VRE-Screening", "MRSA PCR")),
        ("Test code", ("X1", "X2")),
        ("organism", ("ESBL", "Carbapenemase")),
    ],
)
def test_several_screens_are_never_pooled_unasked(header, tests):
    rows = [f"p{k},2022-05-02,neg,{test}" for k in range(3) for test in tests]
    swabs = "\n".join([f"patient_id,sampled_at,result,{header}", *rows])
    with pytest.raises(InputError, match=r"data\.columns\.screened_for"):
        cohort(swabs)
    assert len(cohort(swabs, columns={"screened_for": header}, screened_for=tests[0]).swabs) == 3


def test_what_grew_and_why_it_was_sought_are_not_screens():
    rows = "a,2022-05-02,pos,KPC,weekly\nb,2022-05-02,pos,ESBL,admission\n"
    rows += "c,2022-05-02,neg,,weekly\nd,2022-05-02,neg,,admission"
    assert len(cohort("patient_id,sampled_at,result,mechanism,Test\n" + rows).swabs) == 4


def test_a_dash_beside_spelt_out_negatives_is_not_one():
    swabs = "patient_id,sampled_at,result\na,2022-05-02,Negative\nb,2022-05-02,-\nc,2022-05-02,pos"
    with pytest.raises(InputError, match="could be a negative or no result"):
        cohort(swabs)
    assert cohort(swabs, words={"pending": ["-"]}).swabs["result"].count() == 2
    assert cohort(swabs, missing=["-"]).swabs["result"].count() == 2
    assert cohort(swabs, words={"negative": ["-"]}).swabs["result"].count() == 3


def test_a_mistyped_header_does_not_let_another_column_be_read():
    with pytest.raises(InputError, match="names 'VRE reslt', which is not a header"):
        cohort(
            "patient_id,sampled_at,VRE result,Result\na,2022-05-02,pos,neg",
            columns={"result": "VRE reslt"},
        )


def test_a_ward_is_one_ward_in_any_case():
    stays = "patient_id,ward_id,start,end\na,Icu,2022-05-01,\nb,ICU,2022-05-02,\nc,icu,2022-05-03,"
    read = cohort(stays=stays)
    assert set(read.stays["ward_id"]) == {"Icu"}
    assert any(
        "2 with another spelling of their ward_id" in each.text for each in find_problems(read)
    )


@pytest.mark.parametrize("other", ["0042", "42.0", "Ab42"])
def test_spellings_of_an_id_are_found_and_can_be_merged(other):
    own = "ab42" if other == "Ab42" else "42"
    swabs = f"patient_id,sampled_at,result\n{own},2022-05-02,neg\n{other},2022-05-09,pos"
    (finding,) = [each for each in find_problems(cohort(swabs)) if each.kind == "near_matching_ids"]
    assert not finding.stops
    assert cohort(swabs, ids="loose").swabs["patient_id"].nunique() == 1
    assert "near_matching_ids" not in [
        each.kind for each in find_problems(cohort(swabs, ids="exact"))
    ]


@pytest.mark.parametrize("place", [",R4,", ",R4,B", ",,B"])
def test_a_place_named_in_full_later_is_one_place_and_moves_no_earlier_feature(place):
    kind = "bed" if place.endswith("B") else "room"
    swabs = f"""subject,patient_id,ward_id,room_id,bed_id,sampled_at,result
        {kind},,{place},2022-05-02,pos
        patient,z,A,R1,C,2022-05-03,neg
        {kind},,{place},2022-05-09,pos
        {kind},,{place},2022-06-09,neg"""
    stays = "patient_id,ward_id,room_id,bed_id,start,end\nz,A,R1,C,2022-05-01,"
    before, after = (
        build_task(cohort(swabs, text)) for text in (stays, stays + "\na,N,R4,B,2022-06-01,")
    )
    pd.testing.assert_frame_equal(before.view(feature_table)[:3], after.view(feature_table)[:3])
    early = [feature_table(task, INPUTS)[:3] for task in (before, after)]
    pd.testing.assert_frame_equal(*early)
    assert before.rows["target_id"].tolist() == after.rows["target_id"].tolist()
    assert after.rows["ward_id"].fillna("").tolist() == ["", "A", "", "N"]
    assert after.view(feature_table)["results_known"].iloc[-1] == pytest.approx(1.0986, abs=1e-4)

    day = parse_day("2022-06-20", "")
    listed = build_screening_task(after.cohort, Settings(), day).rows.query("day == @day")
    own = listed[(listed["subject"] == kind) & listed["subject_id"].isin(["R4", "B"])]
    assert own[["ward_id", "room_id", "known_positive"]].to_numpy().tolist() == [["N", "R4", False]]


@pytest.mark.parametrize("rooms", [("1", "1"), ("1", "2"), ("", "")])
def test_a_second_row_in_one_ward_goes_on_with_the_stay(rooms):
    stays = f"patient_id,ward_id,room_id,start,end\na,N,{rooms[0]},2022-05-01,2022-05-06\n"
    stays += f"a,N,{rooms[1]},2022-05-06,2022-05-14"
    read = cohort("patient_id,sampled_at,result\na,2022-05-12,pos", stays)
    assert build_task(read, settings_from({"target": {"unit": "stay"}})).rows["label"].tolist() == [
        1
    ]
