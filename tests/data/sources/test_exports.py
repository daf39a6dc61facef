"""Files as hospitals really export them: nothing is dropped or reinterpreted uncounted."""

import datetime as dt
import gzip
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from xlsxwriter import Workbook

from stm.data import read_cohort
from stm.data.cohort.checks import find_problems
from stm.errors import InputError

HEADER = "patient_id,sampled_at,result\n"


@pytest.fixture
def read(tmp_path):
    def run(content, name="swabs.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cohort(tmp_path / name, **options)

    return run


def workbook(path, rows, formats=None):
    with Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet("swabs")
        for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
            for column, value in enumerate(row):
                code = (formats or {}).get(column)
                if value is not None:
                    sheet.write(
                        number, column, value, code and book.add_format({"num_format": code})
                    )
    return path


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("patient_id,sampled_at,result,site", "c,2022-06-03,neg,nose"),
        ("Result,Patient ID,Sampled at", "neg,c,2022-06-03"),
        ("site,result,sampled_at,patient_id", "nose,neg,2022-06-03,c"),
        ("\ufeffpatient_id,sampled_at,result", "c,2022-06-03,neg"),
    ],
)
@pytest.mark.parametrize("later", [True, False])
def test_each_pasted_export_is_read_by_its_own_header(read, tmp_path, header, row, later):
    parts = [HEADER + "a,2022-05-01,pos\nb,2022-05-02,neg\n", f"{header}\n{row}\n"]
    text = "".join(parts if later else parts[::-1])
    cells = [line.split(",") for line in text.replace("\ufeff", "").splitlines()]
    for cohort in (read(text), read_cohort(workbook(tmp_path / "a.xlsx", cells))):
        assert cohort.swabs["patient_id"].tolist() == ["a", "b", "c"]
        assert cohort.swabs["result"].tolist() == [1, 0, 0]
        assert cohort.swabs["site"].count() == ("site" in header)
        assert not cohort.sources["swabs"].short_rows


def test_data_above_the_header_are_refused(read):
    rows = "".join(f"p{k},2022-05-0{k},neg\n" for k in range(1, 5))
    with pytest.raises(InputError, match="4 rows above the header look like data"):
        read(rows + HEADER + "z,2022-06-01,pos\n")


def test_a_total_is_no_patient(read, tmp_path):
    (tmp_path / "patients.csv").write_text("patient_id,age\na,70\nTotal,70\n")
    read(HEADER + "a,2022-05-01,pos\nTotal:,,1\n(1 row affected)\n")
    cohort = read_cohort(tmp_path)
    assert (len(cohort.swabs), cohort.patients["patient_id"].tolist()) == (1, ["a"])
    assert cohort.sources["swabs"].left_out == {"a total": 2}


@pytest.mark.parametrize(
    ("encoding", "ward"),
    [("cp1253", "Παθολογική"), ("iso8859_2", "Źródło"), ("euc_kr", "내과"), ("utf-16-le", "Süd")],
)
def test_any_encoding_can_be_named(read, encoding, ward):
    text = f"patient_id,sampled_at,result,ward_id\na,2022-05-01,pos,{ward}\n"
    cohort = read(text.encode(encoding), encoding=encoding)
    assert cohort.swabs["ward_id"].tolist() == [ward]
    assert "assumed_encoding" not in [finding.kind for finding in find_problems(cohort)]


def test_an_assumed_encoding_is_shown_with_its_result(read):
    text = "patient_id,sampled_at,result,ward_id\na,2022-05-01,pos,Süd\n"
    found = {each.kind: each.text for each in find_problems(read(text.encode("cp1252")))}
    assert "Windows-1252" in found["assumed_encoding"] and "'Süd'" in found["assumed_encoding"]
    assert read(text, encoding="cp1251").swabs["ward_id"].tolist() == ["Süd"]
    with pytest.raises(InputError, match=r"Unknown data\.encoding"):
        read(text, encoding="rot13")


@pytest.mark.parametrize(
    ("code", "shown"),
    [("0000000", "0000052"), ("000-000", "000-052"), ('"H"0000', "H0052"), ("0.00", "52")],
)
def test_ids_are_read_as_the_workbook_shows_them(tmp_path, code, shown):
    rows = {2: ["patient_id", "sampled_at", "result"], 3: [52, dt.date(2022, 5, 1), "pos"]}
    cohort = read_cohort(workbook(tmp_path / "a.xlsx", rows, {0: code}))
    assert cohort.swabs["patient_id"].tolist() == [shown]


@pytest.mark.parametrize(
    "typed",
    [lambda day: day, lambda day: day.isoformat(), lambda day: (day - dt.date(1899, 12, 30)).days],
)
@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_swapped_are_refused(tmp_path, typed, form):
    days = pd.date_range("2022-09-01", "2022-10-31").date
    written = [
        day.strftime(form) if day.day > 12 else typed(dt.date(2022, day.day, day.month))
        for day in days
    ]
    rows = [HEADER.strip().split(","), *(["a", day, "pos"] for day in written)]
    with pytest.raises(InputError, match=r"day and month swapped.*\(22 rows in all\)"):
        read_cohort(workbook(tmp_path / "a.xlsx", rows))


def test_one_stray_cell_is_read_if_near_and_refused_if_far(tmp_path):
    rows = {0: HEADER.strip().split(","), 1: ["a", "2022-05-01", "pos"]}
    assert len(read_cohort(workbook(tmp_path / "a.xlsx", rows | {900: [" "]})).swabs) == 1
    far = workbook(tmp_path / "b.xlsx", rows | {1_000_000: [*[None] * 16_000, "x"]})
    with pytest.raises(InputError, match="row 1,000,001 and across 16,001 columns"):
        read_cohort(far)


def test_a_gzip_past_the_limit_is_refused_without_being_held(read, monkeypatch):
    monkeypatch.setattr("stm.data.sources.text.MAX_BYTES", 2**26)
    monkeypatch.setattr("stm.data.sources.text.CHUNK", 2**20)
    content = gzip.compress(b"x" * 2**20) * 70
    tracemalloc.start()
    with pytest.raises(InputError, match="GiB of text"):
        read(content, "swabs.csv.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


@pytest.mark.parametrize("seed", range(20))
def test_every_row_is_used_or_counted_with_a_reason(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def one_of(*values):
        return values[rng.integers(len(values))]

    def day():
        return f"2022-05-{rng.integers(1, 9):02d}"

    makers = {
        "swabs": {
            "patient_id": lambda: one_of("a", "b", "c"),
            "sampled_at": day,
            "result": lambda: one_of("pos", "neg", "pending", ""),
            "screened_for": lambda: one_of("VRE", "vre", "CPE", ""),
            "site": lambda: one_of("nose", "nose", "sink"),
            "specimen_id": lambda: one_of("1", "2", ""),
        },
        "stays": {
            "patient_id": lambda: one_of("a", "b"),
            "start": lambda: one_of("2022-05-01", "2022-05-02"),
            "end": lambda: one_of("", "2022-05-09"),
            "ward_id": lambda: one_of("ICU", "icu"),
        },
        "observations": {
            "patient_id": lambda: "a",
            "observed_at": day,
            "pulse": lambda: one_of("60", "90"),
        },
        "contacts": {
            "patient_id": lambda: "a",
            "staff_id": lambda: one_of("s", "t"),
            "contact_at": day,
        },
    }
    given = {}
    for name, columns in makers.items():
        lines = ["Exported from the laboratory system"] * rng.integers(3)
        for _ in range(rng.integers(1, 4)):
            order = list(rng.permutation(list(columns)))
            lines.append(",".join(order))
            for _ in range(rng.integers(8, 30)):
                row = ",".join(columns[column]() for column in order)
                lines += one_of([row], [row], [row], [row, row], [row, ""], [",,"])
            lines += one_of([], ["Total,,"])
        (tmp_path / f"{name}.csv").write_text("\n".join(lines) + "\n")
        given[name] = len(lines) - 1
    cohort = read_cohort(tmp_path, screened_for="VRE", subject_by_site={"sink": "ignore"})
    told = " ".join(finding.summary for finding in find_problems(cohort))
    for name, rows in given.items():
        left_out = cohort.sources[name].left_out
        assert len(getattr(cohort, name)) + sum(left_out.values()) == rows
        assert all(f"{number} {reason}" in told for reason, number in left_out.items())
