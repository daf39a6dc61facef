"""Reading a cohort from a folder of tables, a workbook or a lone file of swabs."""

import hashlib
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from stm.data.cohort.cohort import Cohort, Origin
from stm.data.options import ReadOptions, updated
from stm.data.parsing.table import Source, Table
from stm.data.schema import SCHEMAS, refuse_too_many_rows
from stm.data.sources.delimited import read_delimited
from stm.data.sources.locating import Place, locate, readable, suffix_of
from stm.data.sources.pasted import join_pasted
from stm.data.sources.workbook import read_sheet
from stm.errors import unknown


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
    places, unread = locate(path, settled)
    tables = {
        name: map(partial(read_table, name=name, options=settled), own)
        for name, own in places.items()
    }
    checksums = {}
    for file in {each.file for own in places.values() for each in own}:
        with readable(file), file.open("rb") as content:
            checksums[file.name] = hashlib.file_digest(content, "sha256").hexdigest()
    origin = Origin(
        name=path.resolve().name, checksums=dict(sorted(checksums.items())), unread=tuple(unread)
    )
    return Cohort(**tables, options=settled, origin=origin)


def read_table(place: Place, name: str, options: ReadOptions) -> Table:
    with readable(place.file):
        if suffix_of(place.file.name) == ".parquet":
            return _read_parquet(place.file, name, options)
        if place.sheet is None:
            table = read_delimited(place.file, name, options)
        else:
            table = read_sheet(place.file, place.sheet, name, options)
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
