"""Streaming MIMIC's files through DuckDB, and keeping what each query gave."""

import csv
import glob
import gzip
import hashlib
import json
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock

from stm.data.sources.cache import cache_folder
from stm.errors import InputError
from stm.output import discard, read_json, whole, write_json

_MEMORY = "1500MB"
_WORTH_ANNOUNCING = 20_000_000
_INTEGERS = {
    "subject_id",
    "hadm_id",
    "cgid",
    "caregiver_id",
    "org_itemid",
    "anchor_age",
    "anchor_year",
}
_AGAIN = "Download the file again, and check it against SHA256SUMS.txt."


@contextmanager
def private_folder(cache: bool | str | Path) -> Iterator[Path]:
    """Where extracts go. They are patient data, so the folder is the user's alone."""
    if cache is False:
        with tempfile.TemporaryDirectory(prefix="stm-") as temporary:
            yield Path(temporary)
        return
    folder = cache_folder("mimic") if cache is True else Path(cache).expanduser() / "mimic"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise InputError(
            f"Cannot keep the cache in '{folder}': {error.strerror}.\n"
            "Set data.cache to another folder, or to false."
        ) from error
    yield folder


def header(path: Path) -> list[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            return [name.lower() for name in next(csv.reader(file), [])]
    except (OSError, EOFError, UnicodeError, csv.Error, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}.\n{_AGAIN}") from error


def extract(
    query: str, tables: Mapping[str, Path], folder: Path
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The result of a query over the named files, and their checksums.

    It is kept in `folder` until the query or one of the files changes.
    """
    files = [path.resolve() for path in tables.values()]
    states = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, files)]
    source = _digest(list(map(str, files)))
    entry = folder / f"{source}-{_digest([query, states])}"
    # The jobs of a sweep start together: one reads the files, and the others wait for it.
    with FileLock(folder / f"{source}.lock"):
        if not entry.is_dir():
            for outdated in folder.glob(f"*{source}-*"):
                discard(outdated)
            _fill(entry, query, tables)
        return pd.read_parquet(entry / "rows.parquet"), read_json(entry / "checksums.json")


def _fill(entry: Path, query: str, tables: Mapping[str, Path]) -> None:
    with whole(entry) as partial:
        partial.mkdir()
        _run(query, tables, partial)
        checksums = {}
        for path in tables.values():
            with path.open("rb") as file:
                checksums[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
        write_json(checksums, partial / "checksums.json")


def _run(query: str, tables: Mapping[str, Path], folder: Path) -> None:
    import duckdb

    names = ", ".join(path.name for path in tables.values())
    size = sum(path.stat().st_size for path in tables.values())
    settings = {
        "memory_limit": _MEMORY,
        "threads": min(os.cpu_count() or 1, 4),
        "temp_directory": str(folder / "spill"),
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
    }
    with duckdb.connect(config=settings) as database:  # type: ignore[arg-type]
        database.execute(f"SET enable_progress_bar = {sys.stdout.isatty()}")
        if size > _WORTH_ANNOUNCING:
            print(f"Reading {names} ({size / 1e6:,.0f} MB)", file=sys.stderr, flush=True)
        try:
            for name, path in tables.items():
                database.read_csv(
                    glob.escape(str(path.resolve())),
                    columns={column: _type(column) for column in header(path)},
                    header=True,
                    auto_detect=False,
                    sep=",",
                    quotechar='"',
                    escapechar='"',
                    compression="gzip" if path.suffix.lower() == ".gz" else "none",
                    hive_partitioning=False,
                    # A note runs over many lines, so only a scan from the top knows where rows end.
                    parallel=name != "noteevents",
                ).create_view(name)
            database.sql(query).write_parquet(str(folder / "rows.parquet"))
        except (
            duckdb.InvalidInputException,
            duckdb.ConversionException,
            duckdb.IOException,
        ) as error:
            lines = [
                line for line in str(error).splitlines() if not line.startswith("Original Line")
            ]
            found = " ".join(lines[:3]).strip()[:300]
            raise InputError(f"Cannot read {names}: {found}\n{_AGAIN}") from error


def _type(column: str) -> str:
    if column.endswith(("time", "date")) or column == "dob":
        return "TIMESTAMP"
    return "BIGINT" if column in _INTEGERS else "VARCHAR"


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20]
