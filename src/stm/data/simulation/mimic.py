"""Simulated tables in the layout of MIMIC-III, in which patients really do meet."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from stm.data.sources.mimic.reader import SIMULATED
from stm.errors import InputError
from stm.output import whole, write_text

from .mimic_hospital import FULL_SIZE, simulate_tables

_CHART_EVENTS = """
    SELECT
        n + 1 AS ROW_ID, SUBJECT_ID, HADM_ID, HADM_ID + 100000 AS ICUSTAY_ID,
        220000 + hash(n) % 900 AS ITEMID,
        least(CHARTTIME + to_minutes((n % {each} // 12 * 15)::INT),
              CHARTTIME::DATE + INTERVAL 1439 MINUTE) AS CHARTTIME,
        CHARTTIME + to_minutes((n % {each} // 12 * 15 + 7)::INT) AS STORETIME, CGID,
        hash(n + 1) % 200 AS VALUE, hash(n + 1) % 200 AS VALUENUM, 'mmHg' AS VALUEUOM,
        0 AS WARNING, 0 AS ERROR, NULL AS RESULTSTATUS, NULL AS STOPPED
    FROM range({count}) events(n) JOIN contacts ON contacts.ROW_ID = n // {each} + 1
"""


def write_mimic3(
    output_dir: str | Path,
    transfers: int = 10_000,
    seed: int = 0,
    *,
    random_cultures: bool = False,
    chart_events: int = 0,
) -> list[Path]:
    """Write gzipped tables that `data=mimic3` reads, with exactly `transfers` transfer rows.

    Carriers pass Enterobacteriaceae to patients in their ward, and staff pass on nothing. With
    `random_cultures` results are drawn without regard to anything. `chart_events` adds a
    CHARTEVENTS table of that many rows, which repeats the staff contacts.
    """
    import duckdb

    if not 10 <= transfers <= FULL_SIZE:
        raise InputError(f"transfers must be from 10 to {FULL_SIZE:,}, not {transfers:,}.")
    if chart_events < 0 or seed < 0:
        raise InputError("Neither chart_events nor seed can be negative.")
    folder = Path(output_dir).expanduser()
    if folder.is_file() or (folder.is_dir() and any(folder.glob("*.csv*"))):
        raise InputError(f"'{folder}' already holds data. Choose a new output_dir.")

    tables = simulate_tables(transfers, np.random.default_rng(seed), random_cultures)
    write_text(f"Simulated by stm with seed {seed}. No row comes from MIMIC.\n", folder / SIMULATED)
    queries = {name: f"FROM {name}" for name in tables}
    if chart_events:
        each = -(-chart_events // len(tables["DATETIMEEVENTS"]))
        queries["CHARTEVENTS"] = _CHART_EVENTS.format(count=int(chart_events), each=int(each))
    # One thread keeps the order of the rows, and so the files, the same for a seed.
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET enable_progress_bar = false")
        for name, table in tables.items():
            database.register(name, pa.Table.from_pandas(table, preserve_index=False))
        database.register("contacts", tables["DATETIMEEVENTS"])
        for name, query in queries.items():
            with whole(folder / f"{name}.csv.gz") as partial:
                database.sql(query).write_csv(str(partial), compression="gzip")
    return [folder / f"{name}.csv.gz" for name in queries]
