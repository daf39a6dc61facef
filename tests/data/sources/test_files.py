import gzip
import hashlib
import io

import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.sources.files import read_cohort
from stm.errors import InputError

SWABS = """patient_id,ward_id,sampled_at,result
007,Réa Süd,2021-02-03,positive
7,Réa Süd,2021-02-14,negative
=1+1,Nord,2021-03-01,
"""
STAYS = "patient_id,start,end\n007,2021-02-01 08:30,2021-02-15\n7,2021-02-13 23:59,\n"
PATIENTS = "patient_id,weight\n007,70.5\n7,3.125\n"
CLEAN = {"swabs": SWABS, "stays": STAYS, "patients": PATIENTS}


def frames():
    tables = {n: pd.read_csv(io.StringIO(t), dtype={"patient_id": str}) for n, t in CLEAN.items()}
    for table in tables.values():
        for column in {"sampled_at", "start", "end"} & set(table):
            table[column] = pd.to_datetime(table[column])
    return tables


@pytest.fixture(scope="module")
def expected():
    return Cohort(**frames()).fingerprint


def write_workbook(path, sheets, **layout):
    settings = {"options": {"strings_to_formulas": False}}
    with pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs=settings) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False, **layout)
    return path


def header(text, change):
    first, rest = text.split("\n", 1)
    return f"{change(first)}\n{rest}"


def rows(text, change):
    first, *rest = text.splitlines()
    return "\n".join([first, *change(rest)])


FORMS = {
    "plain": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "title": lambda text: f'Screening; by ward, result, "date"\nExported:,today\n\n{text}',
    "sep line": lambda text: f"sep=,\n{text}",
    "empty rows": lambda text: rows(text, lambda rest: ["", *rest, ",", "  ", ""]),
    "headers": lambda text: header(text, lambda first: f" {first.replace('_', ' ').upper()} "),
    "camel case": lambda text: header(text, lambda first: first.title().replace("_", "")),
    "reversed and repeated": lambda text: rows(text, lambda rest: rest[::-1] + rest),
    "pasted twice": lambda text: text + text,
    "trailing delimiters": lambda text: rows(text, lambda rest: [f"{row}," for row in rest]),
    "last gap left off": lambda text: text.replace(",\n", "\n"),
    "dotted dates": lambda text: text.replace("2021-02-03", "03.02.2021"),
    "month names": lambda text: text.replace("2021-02-03", "3 Feb 2021"),
    "serial dates": lambda text: text.replace("2021-02-03", "44230"),
    "offsets": lambda text: text.replace("23:59", "23:59-05:00"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms_read_alike(tmp_path, expected, form):
    for name, text in CLEAN.items():
        content = FORMS[form](text)
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / f"{name}.csv").write_bytes(data)
    assert read_cohort(tmp_path).fingerprint == expected


def test_a_folder_of_mixed_files(tmp_path, expected):
    folder = tmp_path / "Réa [2021] (copy)"
    folder.mkdir()
    (folder / "SWABS.CSV.GZ").write_bytes(gzip.compress(SWABS.encode()))
    frames()["stays"].set_index("patient_id").to_parquet(folder / "Stays.parquet")
    notes = pd.DataFrame({"note": ["x"]})
    write_workbook(folder / "patients.xlsx", {"Notes": notes, "Sheet1": frames()["patients"]})
    (folder / "~$patients.xlsx").write_text("lock")
    (folder / "stay.tsv").write_text("a")
    cohort = read_cohort(folder)
    assert cohort.fingerprint == expected
    assert cohort.origin.unread == ("stay.tsv", "patients.xlsx: Notes")
    checksum = hashlib.sha256((folder / "Stays.parquet").read_bytes()).hexdigest()
    assert cohort.origin.checksums["Stays.parquet"] == checksum


def test_a_workbook_with_a_sheet_per_table(tmp_path, expected):
    sheets = {name.title(): table for name, table in frames().items()}
    path = write_workbook(tmp_path / "ward.xlsx", sheets, startrow=2, startcol=1)
    assert read_cohort(path).fingerprint == expected


def test_a_workbook_with_its_own_names(tmp_path, expected):
    tables = [table.rename(columns={"patient_id": "MRN"}) for table in frames().values()]
    names = ["Lab results", "Moves", "2021"]
    path = write_workbook(tmp_path / "ward.xlsx", dict(zip(names, tables, strict=True)))
    with pytest.raises(InputError, match=r"(?s)'Lab results', 'Moves'.*data.tables.swabs"):
        read_cohort(path)
    columns = {"patient_id": "MRN"}
    unread = read_cohort(path, columns=columns, tables={"moves": None}).origin.unread
    assert unread == ("Moves", "2021")
    named = {"stays": "moves", "patients": 2021}
    assert read_cohort(path, columns=columns, tables=named).fingerprint == expected


def test_a_lone_file_holds_swabs(tmp_path):
    (tmp_path / "export.tsv").write_text(SWABS.replace(",", "\t"), encoding="utf-8")
    write_workbook(tmp_path / "export.xlsx", {"Sheet1": frames()["swabs"]})
    for name in ("export.tsv", "export.xlsx"):
        assert read_cohort(tmp_path / name).fingerprint == Cohort(frames()["swabs"]).fingerprint


def test_merged_cells_hold_for_each_of_their_rows(tmp_path):
    with pd.ExcelWriter(tmp_path / "ward.xlsx", engine="xlsxwriter") as book:
        frames()["swabs"][:2].assign(ward_id=None).to_excel(book, index=False)
        book.sheets["Sheet1"].merge_range("B2:B3", "East")
    assert read_cohort(tmp_path / "ward.xlsx").swabs["ward_id"].tolist() == ["East", "East"]


def test_short_utf8_is_not_taken_for_windows_1252(tmp_path):
    (tmp_path / "a.csv").write_text("bed_id,sampled_at,result\n" + "−2,2021-02-03,−\n" * 9, "utf-8")
    assert read_cohort(tmp_path / "a.csv").swabs["bed_id"].tolist() == ["−2"]


def test_errors_give_the_row_that_the_user_sees(tmp_path):
    text = 'Title\n\nMRN,sampled_at,Outcome,note\n1,2021-02-03,pos,"a\nb"\n\n'
    text += "2,2021-02-03\n3,2021-02-03,?,\n"
    (tmp_path / "swabs.csv").write_text(text)
    with pytest.raises(InputError, match=r"swabs.csv, row 7, column 'Outcome': '\?'"):
        read_cohort(tmp_path, columns={"patient_id": "MRN", "result": "Outcome"})
    sheets = {"Swabs": frames()["swabs"].assign(result=["pos", "?", "neg"])}
    with pytest.raises(InputError, match=r"a.xlsx, sheet 'Swabs', row 6, column 'result'"):
        read_cohort(write_workbook(tmp_path / "a.xlsx", sheets, startrow=3))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("swabs.csv", b"", "is empty"),
        ("swabs.csv", b"PK\x03\x04\x00\x00\x81\x00", "is not text"),
        ("swabs.csv.gz", gzip.compress(SWABS.encode())[:-20], "cannot be read"),
        ("swabs.xlsx", b"text", "cannot be read"),
        ("swabs.parquet", b"text", "cannot be read"),
        ("other.csv", b"a", "no file named swabs"),
        ("swabs.csv", b"Title\nMRN;When;What\n1;2;3\n", "Its headers are: 'MRN', 'When', 'What'"),
        ("swabs.csv", SWABS.replace("Nord", "Nord, 2").encode() + b"1,a,b,c,d", "row 5: it has 5"),
        ("swabs.csv", SWABS.replace("positive", '"positive').encode(), "row 2: a double quote"),
        ("swabs.csv", SWABS.replace("007,", '007,"').encode(), "row 2: a double quote"),
    ],
    ids=range(10),
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_cohort(tmp_path)


def test_two_files_for_one_table(tmp_path):
    for name in ("swabs.csv", "Swabs.tsv"):
        (tmp_path / name).write_text(SWABS, encoding="utf-8")
    with pytest.raises(InputError, match="more than one file for swabs"):
        read_cohort(tmp_path)
    assert len(read_cohort(tmp_path, tables={"swabs": "swabs.csv"}).swabs) == 3


def test_missing_path_and_unknown_option(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_cohort(tmp_path / "absent")
    with pytest.raises(InputError, match="Did you mean 'columns'"):
        read_cohort(tmp_path, colums={})


def test_too_many_rows_are_refused_before_parsing(tmp_path):
    (tmp_path / "swabs.csv").write_text("not even a table\n" * 500)
    with pytest.raises(InputError, match="more than 10 rows"):
        read_cohort(tmp_path, limits={"rows": 10})
