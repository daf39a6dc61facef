"""Which files and sheets hold each table."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pyarrow as pa
from python_calamine import CalamineError

from stm.data.options import ReadOptions, Remembered, listed
from stm.data.parsing.cells import spell
from stm.data.parsing.headers import override
from stm.data.parsing.table import quote, quote_all
from stm.data.schema import SCHEMAS, squash
from stm.data.sources.workbook import fitting_sheets, sheet_names
from stm.errors import InputError, UnknownHeaders

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".parquet", *WORKBOOKS)


class Place(NamedTuple):
    file: Path
    sheet: str | None = None

    @property
    def name(self) -> str:
        return self.file.name if self.sheet is None else self.sheet

    @property
    def is_workbook(self) -> bool:
        return self.sheet is None and suffix_of(self.name) in WORKBOOKS

    @property
    def stem(self) -> str:
        return self.name if self.sheet is not None else self.name[: -len(suffix_of(self.name))]


def suffix_of(name: str) -> str:
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), "")


def places_in(path: Path) -> list[Place]:
    """A folder's files, a workbook's sheets, or any other file itself."""
    with readable(path):
        if not path.exists():
            raise InputError(f"There is no file or folder at {path}.\nCheck data.path.")
        if path.is_dir():
            # Office leaves a ~$ file beside an open workbook, and macOS a ._ file beside any.
            return [
                Place(file)
                for file in sorted(path.iterdir())
                if suffix_of(file.name)
                and not file.name.startswith(("~$", "."))
                and not file.is_dir()
            ]
        if suffix_of(path.name) in WORKBOOKS:
            return [Place(path, sheet) for sheet in sheet_names(path)]
        return [Place(path)]


def locate(path: Path, options: ReadOptions) -> tuple[dict[str, list[Place]], list[str]]:
    """The places of each table, and the names of the files and sheets left over."""
    own, found = places_in(path), {}
    lone = path.is_file() and suffix_of(path.name) not in WORKBOOKS
    for table, wanted in options.tables.items():
        named = [] if lone and table == "swabs" else listed(wanted)
        found[table] = [each for name in named for each in _named(path, own, name, table)]
    claimed = {each for places in found.values() for each in places}
    for table in SCHEMAS:
        wanted = listed(options.tables.get(table, table))
        if not found.get(table) and wanted and not lone:
            found[table] = _by_own_name(path, [each for each in own if each not in claimed], table)
    _keep_stays_or_moves(found, options)
    spare = [each for each in own if not any(each in places for places in found.values())]
    if lone:
        found["swabs"], spare = own, []
    elif not found.get("swabs"):
        found["swabs"] = _unnamed_swabs(path, own, spare, options)
        spare = [each for each in spare if each not in found["swabs"]]
    opened = {
        table: [one for each in dict.fromkeys(places) for one in _opened(each, table, options)]
        for table, places in found.items()
        if places
    }
    read = {each for places in opened.values() for each in places}
    books = {each.file for each in read if each.sheet is not None} - {path}
    unread = [e.name for e in spare if suffix_of(e.name) != ".txt" and e.file not in books]
    for book in sorted(books):
        unread += [f"{book.name}: {each.name}" for each in places_in(book) if each not in read]
    return opened, unread


def _named(path: Path, own: list[Place], wanted: Any, table: str) -> list[Place]:
    """Among the path's own places; else among its workbooks' sheets, or the files beside it."""
    fits = _matching(path, own, wanted, table)
    if not fits and path.is_dir():
        books = [each.file for each in own if each.is_workbook]
        fits = _matching(path, [s for book in books for s in places_in(book)], wanted, table)
    elif not fits:
        beside = [each for each in places_in(path.parent) if each.file.name != path.name]
        # A name with no ending is a sheet's, which a stray file must not stand in for.
        fits = _matching(path, beside, wanted, table) if suffix_of(spell(wanted)) else []
    if not fits and not isinstance(wanted, Remembered):
        kind = "file" if path.is_dir() else "sheet"
        raise InputError(
            f"data.tables.{table} names {quote(wanted)}, but {path} has no such {kind}.\n"
            f"Its {kind}s are: {quote_all((each.name for each in own), most=20) or 'none'}."
        )
    return fits


def _matching(path: Path, places: list[Place], wanted: Any, table: str) -> list[Place]:
    if exact := [each for each in places if each.name == spell(wanted)]:
        return exact
    if "*" in spell(wanted):
        pattern = re.compile(".*".join(map(re.escape, spell(wanted).split("*"))), re.IGNORECASE)
        return [each for each in places if any(map(pattern.fullmatch, (each.name, each.stem)))]
    fits = [each for each in places if squash(wanted) in (squash(each.name), squash(each.stem))]
    _refuse_twins(path, fits, table)
    return fits


def _by_own_name(path: Path, places: list[Place], table: str) -> list[Place]:
    """`swabs.csv`, and any such as `swabs_2024-01.csv`."""
    _refuse_twins(path, [each for each in places if squash(each.stem) == table], table)
    # Every column of these becomes a feature, so `patients_outcomes.csv` must not slip in.
    rest = r"\d*" if table in ("patients", "rooms") else ".*"
    return [
        each
        for each in places
        if re.fullmatch(table + rest * (suffix_of(each.name) != ".txt"), squash(each.stem))
    ]


def _refuse_twins(path: Path, fits: list[Place], table: str) -> None:
    """One name in two formats is more likely an old copy than a second export."""
    if len(fits) > 1 and len({each.file for each in fits if each.sheet is not None}) < len(fits):
        kind = "file" if fits[0].sheet is None else "sheet"
        raise InputError(
            f"{path} has more than one {kind} for {table}: {quote_all(each.name for each in fits)}."
            f"\nRemove all but one, or choose: {override(f'data.tables.{table}', fits[0].name)}."
        )


def _keep_stays_or_moves(found: dict[str, list[Place]], options: ReadOptions) -> None:
    """What the user names now wins over what is remembered, and that over a file's own name."""

    def insistence(table: str) -> int:
        names = listed(options.tables.get(table))
        return bool(names) + any(not isinstance(name, Remembered) for name in names)

    if found.get("stays") and found.get("moves") and min(map(insistence, ("stays", "moves"))) < 2:
        del found[min(("moves", "stays"), key=insistence)]


def _unnamed_swabs(
    path: Path, own: list[Place], spare: list[Place], options: ReadOptions
) -> list[Place]:
    kind = "file" if path.is_dir() else "sheet"
    if kind == "sheet":
        with readable(path):
            complete, filled = fitting_sheets(path, [each.name for each in spare], "swabs", options)
        spare = [Place(path, sheet) for sheet in complete or filled]
        if complete or len(spare) == 1:
            return spare
    likeliest = spare[0].name if spare else "NAME"
    raise UnknownHeaders(
        f"{path} has no {kind} named swabs. Its {kind}s are: "
        f"{quote_all((each.name for each in own), most=20) or 'none that hold tables'}.\n"
        f"Say which holds the swabs: {override('data.tables.swabs', likeliest)}"
        ", and likewise for stays and any other table."
        + ("\nFor a workbook with a sheet per table, give its own path." * (kind == "file"))
    )


def _opened(place: Place, table: str, options: ReadOptions) -> list[Place]:
    """A workbook stands for its sheets that are named after the table, or that have its columns."""
    if not place.is_workbook:
        return [place]
    sheets = places_in(place.file)
    if named := _by_own_name(place.file, sheets, table):
        return named
    with readable(place.file):
        complete, filled = fitting_sheets(place.file, [s.name for s in sheets], table, options)
    if not filled:
        raise InputError(f"{place.name} is empty.\nGive it a header and rows, or remove it.")
    # Any sheet with an id would pass for patients or rooms.
    several = complete if SCHEMAS[table].time else complete[:1]
    return [Place(place.file, sheet) for sheet in several or filled[:1]]


@contextmanager
def readable(file: Path) -> Iterator[None]:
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
