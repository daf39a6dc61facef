"""From a text file's bytes to UTF-8."""

import codecs
import gzip
from pathlib import Path

from bs4.dammit import UnicodeDammit

from stm.data.options import ReadOptions
from stm.data.schema import refuse_too_many_rows
from stm.data.sources.header_row import SEARCHED_ROWS
from stm.errors import InputError

MAX_BYTES = 4 * 2**30
CHUNK = 2**24


def read_utf8(path: Path, table: str, options: ReadOptions) -> tuple[bytes, str]:
    """The file's text, and the encoding that it was in."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        # Measured before any of it is kept, so that refusing a file costs no memory.
        lines = 0
        while chunk := file.read(CHUNK):
            lines += chunk.count(b"\n")
            refuse_too_many_rows(lines - SEARCHED_ROWS, table, path.name, options)
            if max(file.tell(), path.stat().st_size) > MAX_BYTES:
                raise InputError(
                    f"{path.name} holds more than {MAX_BYTES // 2**30} GiB of text, the limit.\n"
                    "Export fewer columns, or save it as Parquet."
                )
        file.seek(0)
        data = file.read()
    other = codecs.lookup(str(options.encoding or "windows-1252")).name
    tried = [other] if other.startswith(("utf", "iso2022")) else ["utf-8", other]
    text = UnicodeDammit(data, user_encodings=tried)
    encoding = text.original_encoding
    if encoding not in (*tried, text.detector.sniffed_encoding) or "\0" in str(text.unicode_markup):
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or {options.encoding or 'Windows-1252'}.\n"
            "Name its encoding, as in data.encoding=cp1250, or save it as 'CSV UTF-8'. "
            "If it is a workbook, end its name with .xlsx."
        )
    shown = "Windows-1252" if encoding == "cp1252" else str(encoding).upper()
    return str(text.unicode_markup).replace("\ufeff", "").encode(), shown
