"""A simulated hospital written in MIMIC's layout. Unlike MIMIC's, its patients really do meet."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from stm.data.simulation.hospital import Hospital
from stm.data.simulation.simulation import simulate
from stm.data.sources.mimic.layout import RELEASES
from stm.data.sources.mimic.reader import SIMULATED
from stm.errors import InputError
from stm.output import whole, write_text

FULL_SIZE = {3: 261_897, 4: 2_415_000}
"""The most transfer rows of each release."""

# The route is planted for in-ward links to show: wards are tiny, only those who arrive as carriers
# transmit, their diagnosis gives them away, and staff, who work on every ward, pass on nothing.
_PLANTED = Hospital(warm_up_days=0, beds_per_ward=4, clock_times=True).changed(
    only_route="ward",
    ward_rate=0.7,
    acquired_infectiousness=0,
    importation=0.04,
    risk_factor_effect=0,
    susceptibility_spread=0,
    antibiotic_share=0,
    occupancy=0.75,
    stay_days=10,
    transfer_rate=0.27,
    transfer_between_wards=1,
    beds_per_staff=2,
    staff_continuity=0,
    staff_floating=1,
    routine_swabs=0,
    admission_swabs=0.6,
    suspicion_rate=0.25,
    carrier_reswab=0,
    false_positives=0,
)
# A little under what that hospital makes, so that a run always has rows to spare.
_ROWS_A_WARD_DAY = 1.2
_CHARTED = "hadm_id itemid storetime value valuenum valueuom warning"


def write_mimic(
    output_dir: str | Path,
    transfers: int = 10_000,
    seed: int = 0,
    *,
    version: int = 3,
    random_cultures: bool = False,
    chart_events: int = 0,
) -> list[Path]:
    """Write gzipped tables that `data=mimic3` or `data=mimic4` reads, and return their paths.

    Args:
        output_dir: A folder that holds no data yet.
        transfers: The exact number of transfer rows.
        seed: The same seed gives the same files.
        version: 3 for MIMIC-III's layout, or 4 for MIMIC-IV's.
        random_cultures: One culture for each stay, whose result is pure chance. Otherwise
            carriers pass Enterobacteriaceae to others in their ward.
        chart_events: Rows of a chart events table, which repeats the staff contacts.
    """
    import duckdb

    if version not in FULL_SIZE or not 10 <= transfers <= FULL_SIZE[version]:
        raise InputError(
            f"transfers must be from 10 to {FULL_SIZE[3]:,} for MIMIC version 3, or to "
            f"{FULL_SIZE[4]:,} for version 4. You asked for {transfers:,} of version {version}."
        )
    if chart_events < 0 or seed < 0:
        raise InputError("Neither chart_events nor seed can be negative.")
    folder = Path(output_dir).expanduser()
    if folder.is_file() or any(any(folder.glob(f"{at}*.csv*")) for at in ("", "hosp/", "icu/")):
        raise InputError(f"'{folder}' already holds data. Choose a new output_dir.")

    release, paths = RELEASES[version], []
    wanted = {**release.columns, "datetimeevents": f"charttime {release.staff}"}
    if chart_events:
        wanted["chartevents"] = f"charttime {release.staff} {_CHARTED}"
    # One thread keeps the order of the rows, and so the files, the same for a seed.
    with duckdb.connect(config={"threads": 1}) as database:
        for name, table in _records(transfers, seed, random_cultures).items():
            database.register(f"simulated_{name}", pa.Table.from_pandas(table))
        script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
        database.execute(script.format(transfers=int(transfers), chart_events=int(chart_events)))
        write_text(f"Simulated by stm, seed {seed}. No row comes from MIMIC.\n", folder / SIMULATED)
        for name, columns in wanted.items():
            case = str.upper if version == 3 else str.lower
            module = "" if version == 3 else "hosp" if name in release.columns else "icu"
            paths.append(folder / module / f"{case(name)}.csv.gz")
            names = dict.fromkeys(case(f"subject_id {columns}").split())
            rows = database.table(name).select(", ".join(f"{each} AS {each}" for each in names))
            with whole(paths[-1]) as partial:
                rows.write_csv(str(partial), compression="gzip")
    return paths


def _records(transfers: int, seed: int, random_cultures: bool) -> dict[str, pd.DataFrame]:
    """The hospital's tables. A row's random `draw` settles what the simulator does not."""
    wards = max(int(np.clip(transfers // 1000, 4, 50)), transfers // 25_000)
    days = 60 + int(transfers / wards / _ROWS_A_WARD_DAY)
    run, rng = simulate(_PLANTED, seed, wards=wards, days=days), np.random.default_rng(seed)
    tables, stays = run.tables, run.tables["stays"]
    stays["carrier"] = run.truth.positive(stays["patient_id"], stays["start"])
    if random_cultures:
        tables["swabs"] = stays[["patient_id"]].assign(
            sampled_at=stays["end"] - pd.Timedelta(minutes=10),
            condition="routine",
            result=np.where(rng.random(len(stays)) < 0.15, "positive", "negative"),
        )
    return {name: t.assign(draw=rng.integers(2**62, size=len(t))) for name, t in tables.items()}
