"""What calamine does not tell of an .xlsx sheet: how far it reaches, and how numbers are shown."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from zipfile import ZipFile

_CHUNK = 2**24
_ROW = re.compile(rb' r="(\d+)"')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
_STYLED = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*? s="(\d+)"')
_LITERAL = r'"[^"]*"|\\.|[-/ ]'


def reach(path: Path, sheet: str) -> tuple[int, int, int]:
    """The last row with a value, a bound on the last column with one, and how many there are."""
    rows, columns, values = 0, {b"Z"}, 0
    for text in _rows_of(path, sheet):
        last = max(text.rfind(b"</c>"), text.rfind(b":c>"))
        if last >= 0:
            start = max(text.rfind(b"<row ", 0, last), text.rfind(b":row ", 0, last))
            row = _ROW.search(text, max(start, 0), last)
            rows = max(rows, int(row[1]) if row else 0)
        columns.update(_FAR_COLUMN.findall(text))
        values += text.count(b"</c>") + text.count(b":c>")
    return rows, max(map(_column, columns)) + 1, values


def padded_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row and column, from 0, and the format of each cell that is padded with zeros."""
    with ZipFile(path) as book:
        if "xl/styles.xml" not in book.namelist():
            return
        styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    formats = {
        each.get("numFmtId"): code
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch(
            rf"(?:{_LITERAL})*0(?:{_LITERAL})*0(?:0|{_LITERAL})*",
            code := each.get("formatCode", "").partition(";")[0],
        )
    }
    padded = {
        str(number).encode(): formats[each.get("numFmtId")]
        for number, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if each.get("numFmtId") in formats
    }
    for text in _rows_of(path, sheet) if padded else ():
        for column, row, style in _STYLED.findall(text):
            if style in padded:
                yield int(row) - 1, _column(column), padded[style]


def as_shown(number: int, code: str) -> str:
    """417 in the format `000-000` is 000-417."""
    parts = re.findall(rf"0|{_LITERAL}", code)
    places = parts.count("0")
    digits = str(number).zfill(places)
    filling = iter([digits[: 1 - places], *digits[1 - places :]])
    return "".join(next(filling) if part == "0" else part.strip('"').lstrip("\\") for part in parts)


def _rows_of(path: Path, sheet: str) -> Iterator[bytes]:
    """The sheet's XML, in pieces that end with a row."""
    with ZipFile(path) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        own = next(each for each in sheets if each.get("name") == sheet)
        link = next(value for key, value in own.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        with book.open(str(PurePosixPath("/xl") / target)[1:]) as file:
            rest = b""
            while chunk := file.read(_CHUNK):
                text, end, rest = (rest + chunk).rpartition(b"row>")
                yield text + end


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1])) - 1
