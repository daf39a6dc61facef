"""Reading a cohort from a folder of tables, a workbook or a lone file of swabs."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError

from stm.data.cohort.cohort import Cohort, Origin
from stm.data.options import ReadOptions, Remembered, updated
from stm.data.parsing.cells import spell
from stm.data.parsing.headers import override
from stm.data.parsing.table import Source, Table, quote, quote_all
from stm.data.schema import SCHEMAS, refuse_too_many_rows, squash
from stm.data.sources.delimited import read_delimited
from stm.data.sources.pasted import join_pasted
from stm.data.sources.workbook import likeliest_sheets, read_sheet, sheet_names
from stm.errors import InputError, unknown

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".parquet", *WORKBOOKS)


def read_cohort(
    path: str | os.PathLike[str], options: ReadOptions | None = None, **overrides: Any
) -> Cohort:
    """Read and validate the tables at `path`.

    Args:
        path: A folder with a file per table, a workbook with a sheet per table, or a swabs file.
        options: The user's own headers, words and conventions.
        overrides: Fields of `ReadOptions`, such as `columns={"patient_id": "MRN"}`.

    Examples:
        >>> _ = Path("lab.csv").write_text("MRN;sampled_at;result\\n007;25.03.2024;pos")
        >>> read_cohort("lab.csv", columns={"patient_id": "MRN"}).swabs["patient_id"].tolist()
        ['007']
    """
    settled: ReadOptions = updated(options or ReadOptions(), overrides)
    for name in settled.tables:
        if name not in SCHEMAS:
            raise unknown("table in data.tables", name, SCHEMAS)
    path = Path(path).expanduser()
    with _readable(path):
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}.\nCheck data.path.")
        places, unread = _locate(path, settled)
    tables, checksums = {}, {}
    for name, (file, sheet) in places.items():
        with _readable(file):
            tables[name] = _read_table(file, sheet, name, settled)
            with file.open("rb") as content:
                checksums[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    origin = Origin(name=path.resolve().name, checksums=checksums, unread=tuple(unread))
    return Cohort(**tables, options=settled, origin=origin)


def _locate(
    path: Path, options: ReadOptions
) -> tuple[dict[str, tuple[Path, str | None]], list[str]]:
    """The file and sheet of each table, and the names of the files and sheets left over."""
    if not path.is_dir():
        if _suffix(path.name) not in WORKBOOKS:
            return {"swabs": (path, None)}, []
        sheets = sheet_names(path)
        chosen = _match(sheets, "sheet", path, options)
        spare = [sheet for sheet in sheets if sheet not in chosen.values()]
        return {name: (path, sheet) for name, sheet in chosen.items()}, spare

    # Office leaves a ~$ file beside an open workbook, and macOS a ._ file beside any.
    files = sorted(
        file.name
        for file in path.iterdir()
        if _suffix(file.name) and not file.name.startswith(("~$", ".")) and not file.is_dir()
    )
    chosen = _match(files, "file", path, options)
    spare = [file for file in files if file not in chosen.values() and _suffix(file) != ".txt"]
    places: dict[str, tuple[Path, str | None]] = {}
    for name, file in chosen.items():
        places[name] = (path / file, None)
        if _suffix(file) in WORKBOOKS:
            with _readable(path / file):
                sheets = sheet_names(path / file)
                named = [sheet for sheet in sheets if squash(sheet) == name]
                likeliest = named or likeliest_sheets(path / file, sheets, name, options)
            if not likeliest:
                raise InputError(f"{file} is empty.\nGive it a header and rows, or remove it.")
            sheet = likeliest[0]
            places[name] = (path / file, sheet)
            spare += [f"{file}: {other}" for other in sheets if other != sheet]
    return places, spare


def _match(names: list[str], kind: str, path: Path, options: ReadOptions) -> dict[str, str]:
    """The sheet or file for each table."""
    found = {}
    claimed = {squash(name) for name in options.tables.values()}
    for table in SCHEMAS:
        wanted = options.tables.get(table, table)
        if wanted is None or (table not in options.tables and table in claimed):
            continue
        fits = _named(names, wanted)
        if isinstance(wanted, Remembered):
            fits = fits or _named(names, table)
        if len(fits) > 1:
            raise InputError(
                f"{path} has more than one {kind} for {table}: {quote_all(fits)}.\n"
                f"Remove all but one, or choose: {override(f'data.tables.{table}', fits[0])}."
            )
        if fits:
            found[table] = fits[0]
        elif table in options.tables and not isinstance(wanted, Remembered):
            raise InputError(
                f"data.tables.{table} names {quote(wanted)}, but {path} has no such {kind}.\n"
                f"Its {kind}s are: {quote_all(names, most=20) or 'none'}."
            )
    spare = [name for name in names if name not in found.values()]
    if "swabs" not in found and kind == "sheet":
        spare = likeliest_sheets(path, spare, "swabs", options)
        if len(spare) == 1:
            found["swabs"] = spare[0]
    if "swabs" not in found:
        raise InputError(
            f"{path} has no {kind} named swabs. Its {kind}s are: "
            f"{quote_all(names, most=20) or 'none that hold tables'}.\n"
            f"Say which holds the swabs: {override('data.tables.swabs', next(iter(spare), 'NAME'))}"
            ", and likewise for stays and any other table."
            + ("\nFor a workbook with a sheet per table, give its own path." * (kind == "file"))
        )
    return found


def _named(names: list[str], wanted: Any) -> list[str]:
    return [name for name in names if name == spell(wanted)] or [
        name
        for name in names
        if squash(wanted) in (squash(name), squash(name[: len(name) - len(_suffix(name))]))
    ]


def _suffix(name: str) -> str:
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), "")


def _read_table(file: Path, sheet: str | None, name: str, options: ReadOptions) -> Table:
    if _suffix(file.name) == ".parquet":
        return _read_parquet(file, name, options)
    if sheet is None:
        table = read_delimited(file, name, options)
    else:
        table = read_sheet(file, sheet, name, options)
    join_pasted(table, name, options)
    return table


def _read_parquet(file: Path, name: str, options: ReadOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file) as parquet:
        refuse_too_many_rows(parquet.metadata.num_rows, name, file.name, options)
        # Without integer objects, a long id in a column with gaps would be rounded to a float.
        cells = parquet.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    cells = cells.loc[:, ~cells.columns.str.startswith("__index_level_")]
    return Table(cells, Source(file.name, np.arange(len(cells)) + 1))


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:  # Arrow's is an ArrowException too, and is not the file's fault.
        raise
    except (
        OSError,
        EOFError,
        zlib.error,
        pa.ArrowException,
        CalamineError,
        BadZipFile,
        ParseError,
    ) as error:
        raise InputError(
            f"{file} cannot be read: {quote(error, width=160)}.\nCheck that you may open it, that "
            "it is complete, has no password, and is the kind of file that its name says."
        ) from error
