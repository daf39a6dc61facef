"""From a MIMIC download to a validated cohort."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from stm.data.cohort.cohort import Cohort, Origin
from stm.data.names import each_name, specimen_group
from stm.data.options import ReadOptions
from stm.errors import InputError, unknown
from stm.memory import release_memory

from .layout import RELEASES, Release, find_tables
from .scanning import extract, header, private_folder

SIMULATED = "SIMULATED.txt"
"""The file by which simulated tables say that they are not MIMIC's."""

_SHIFTED = (
    "MIMIC shifts each patient's dates by a secret offset, so every contact between two patients "
    "is synthetic: a coincidence of shifted dates, and no evidence of transmission."
)
_ISOLATE = ["specimen_id", "organism", "isolate"]
_RESULT = ["antibiotic", "interpretation"]


def read_mimic(
    path: str | Path,
    version: int,
    options: ReadOptions | None = None,
    cache: bool | str | Path = True,
) -> Cohort:
    """Read MIMIC-III (`version=3`) or MIMIC-IV (4): full or demo, gzipped or not.

    A culture is positive if anything grew; a target narrows that to the organisms of interest.
    What is extracted from the files is kept in the user's cache folder, or under `cache` if that
    is a path. `options` are applied afterwards, so they never meet a stale extract.
    """
    if version not in RELEASES:
        raise unknown("MIMIC version", version, map(str, RELEASES))
    release, folder = RELEASES[version], Path(path).expanduser()
    files = find_tables(folder, version)
    _require_columns(files, release)
    events = [name for name in release.events if name in files]
    staffed = [name for name in events if release.staff in header(files[name])]
    checksums: dict[str, str] = {}

    with private_folder(cache) as store:

        def rows(query: str, *names: str) -> pd.DataFrame:
            table, sums = extract(query, {name: files[name] for name in names}, store)
            checksums.update(sums)
            return table

        stays = rows(_sql(f"stays{version}"), "transfers", "admissions", "patients")
        cultures = rows(_sql(f"cultures{version}"), "microbiologyevents")
        patients = rows(
            "SELECT subject_id::VARCHAR AS patient_id, gender AS sex FROM patients", "patients"
        )
        contacts = [rows(contacts_query(name, release), name) for name in staffed]

    simulated = (folder / SIMULATED).is_file()
    notes = [
        f"These tables are simulated, in the layout of {release.name}." if simulated else _SHIFTED
    ]
    stays = _kept(stays, files["transfers"], notes)
    cultures = _kept(cultures, files["microbiologyevents"], notes)
    if repaired := stays.pop("repaired").sum():
        notes.append(
            f"{repaired:,} stays have no end, or end before they start. They are closed at "
            "discharge, or else where they start."
        )
    if ungrouped := (each_name(cultures["site"], specimen_group, "") == "").sum():
        notes.append(f"Rows of microbiology whose specimen is in no specimen group: {ungrouped:,}.")
    notes.append(_staff_note(release, staffed))

    options = options or ReadOptions()
    stay_features = options.features.stays or list(release.stay_features)
    swabs = cultures.drop(columns=_RESULT).drop_duplicates().assign(subject="patient")
    tests = cultures[_ISOLATE + _RESULT].dropna(subset=["organism", *_RESULT]).drop_duplicates()
    met = pd.concat(contacts, ignore_index=True) if contacts else None
    del cultures, contacts
    release_memory()
    return Cohort(
        swabs=swabs,
        stays=stays,
        patients=patients,
        contacts=met.drop_duplicates() if len(staffed) > 1 and met is not None else met,
        susceptibilities=tests,
        options=replace(options, features=replace(options.features, stays=stay_features)),
        origin=Origin(
            f"simulated {release.name}" if simulated else release.name,
            checksums,
            tuple(notes),
            shifted_dates=True,
            count_intermediate=True,  # The laboratory follows CLSI.
            # The study's label is that one was identified: even a stay with no culture is negative.
            only_if_identified=("enterobacteriaceae",),
        ),
    )


def contacts_query(table: str, release: Release) -> str:
    """The first time on each day that a staff member charted for a patient."""
    time = f"coalesce({', '.join(release.events[table].split())})"
    return f"""
        SELECT subject_id::VARCHAR AS patient_id, staff::VARCHAR AS staff_id, contact_at
        FROM (
            SELECT subject_id, {release.staff} AS staff, min({time}) AS contact_at
            FROM {table} GROUP BY subject_id, staff, {time}::DATE
        )
        WHERE staff IS NOT NULL AND contact_at IS NOT NULL
    """


def _sql(name: str) -> str:
    return (Path(__file__).with_name("sql") / f"{name}.sql").read_text(encoding="utf-8")


def _require_columns(files: dict[str, Path], release: Release) -> None:
    for name, path in files.items():
        needed = release.columns.get(name) or f"subject_id {release.events[name]}"
        found = header(path)
        if missing := [column for column in needed.split() if column not in found]:
            raise InputError(
                f"{path} lacks the {release.name} columns {', '.join(missing)}.\n"
                "Use data=mimic3 for MIMIC-III and data=mimic4 for MIMIC-IV, on unedited files."
            )


def _kept(table: pd.DataFrame, file: Path, notes: list[str]) -> pd.DataFrame:
    reasons = table["left_out"].value_counts().sort_index()
    if len(reasons):
        counts = "; ".join(f"{count:,} {reason}" for reason, count in reasons.items())
        notes.append(f"Rows of {file.name} that were left out: {counts}.")
    return table[table["left_out"].isna()].drop(columns="left_out")


def _staff_note(release: Release, staffed: list[str]) -> str:
    absent = ", ".join(name.upper() for name in release.events if name not in staffed)
    if not staffed:
        return f"There are no staff contacts, and so no out-ward links: they need one of {absent}."
    used = f"Staff contacts come from {', '.join(map(str.upper, staffed))}."
    return f"{used} Absent, or naming no staff: {absent}." if absent else used
