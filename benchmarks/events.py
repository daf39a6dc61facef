"""Reading a long log of bed moves."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.measure import Result, watched

# Each admission has a transfer and a discharge, and each patient two admissions.
_LOG = """
copy (
    select printf('%08d', visit // 2) as patient_id,
        timestamp '2010-01-01' + to_minutes(
            (hash(visit // 2, {seed}) % 4000000)::bigint + visit % 2 * 90000 + step * 4000
        ) as moved_at,
        'A0' || (step + 1) as event,
        'W' || hash(visit, least(step, 1)) % 200 as ward_id,
        hash(visit, least(step, 1), 1) % 12 as room_id,
        hash(visit, least(step, 1), 2) % 4 as bed_id
    from range({visits}) v(visit), range(3) s(step) order by moved_at
) to '{path}'
"""


def write_log(folder: Path, events: int, seed: int) -> None:
    duckdb.sql(
        "set enable_progress_bar = false;"
        + _LOG.format(seed=seed, visits=events // 3, path=folder / "moves.csv")
    )
    (folder / "swabs.csv").write_text("patient_id,sampled_at,result\n00000001,2012-01-01,neg\n")


def run(seed: int, quick: bool) -> Iterator[Result]:
    events = 30_000 if quick else 10_000_002
    with tempfile.TemporaryDirectory() as folder:
        write_log(Path(folder), events, seed)
        read = "from stm.data import read_cohort; read_cohort('.')"
        seconds, peak = watched([sys.executable, "-c", read], folder)
    yield Result(f"`read_cohort`, {events:,} bed moves", seconds, peak_gib=peak)
