"""Which tables and columns each MIMIC release has, and where a download keeps them."""

from dataclasses import dataclass
from pathlib import Path

from stm.errors import InputError


@dataclass(frozen=True)
class Release:
    name: str
    columns: dict[str, str]
    """The columns read from each required table."""
    staff: str
    events: dict[str, str]
    """The time columns, best first, of each table that names a staff member."""
    stay_features: tuple[str, ...]


RELEASES = {
    3: Release(
        "MIMIC-III",
        {
            "transfers": "subject_id hadm_id eventtype curr_wardid curr_careunit intime outtime",
            "admissions": "hadm_id dischtime diagnosis",
            "patients": "subject_id gender dob",
            "microbiologyevents": "subject_id chartdate charttime spec_type_desc org_name "
            "isolate_num ab_name interpretation",
        },
        "cgid",
        {
            "chartevents": "charttime",
            "datetimeevents": "charttime",
            "inputevents_cv": "charttime",
            "inputevents_mv": "starttime",
            "noteevents": "charttime chartdate",
            "outputevents": "charttime",
            "procedureevents_mv": "starttime",
        },
        ("care_unit", "diagnosis", "age"),
    ),
    4: Release(
        "MIMIC-IV",
        {
            "transfers": "subject_id hadm_id eventtype careunit intime outtime",
            "admissions": "hadm_id dischtime admission_type",
            "patients": "subject_id gender anchor_age anchor_year",
            "microbiologyevents": "subject_id micro_specimen_id chartdate charttime storedate "
            "storetime spec_type_desc test_name org_itemid org_name isolate_num ab_name "
            "interpretation comments",
        },
        "caregiver_id",
        {
            "chartevents": "charttime",
            "datetimeevents": "charttime",
            "ingredientevents": "starttime",
            "inputevents": "starttime",
            "outputevents": "charttime",
            "procedureevents": "starttime",
        },
        ("admission_type", "age"),
    ),
}

_NEEDED_FOR = {
    "transfers": "the stays",
    "admissions": "the admission details",
    "patients": "sex and age",
    "microbiologyevents": "the cultures, and so the labels",
}


def find_tables(folder: Path, version: int) -> dict[str, Path]:
    """The file of each table that we read and that the download has."""
    release = RELEASES[version]
    if not folder.is_dir():
        raise InputError(
            f"'{folder}' is not a folder.\nSet data.path to your {release.name} download."
        )
    # Sorted so that the gzipped file wins: an unpacked copy beside it may be a partial one.
    files = {
        path.name.lower().removesuffix(".gz").removesuffix(".csv"): path
        for place in (folder, folder / "hosp", folder / "icu")
        if place.is_dir()
        for path in sorted(place.iterdir())
        if path.is_file() and path.name.lower().endswith((".csv", ".csv.gz"))
    }
    missing = [
        f"  {name.upper() if version == 3 else 'hosp/' + name}.csv[.gz], needed for {purpose}"
        for name, purpose in _NEEDED_FOR.items()
        if name not in files
    ]
    if missing:
        listing = "\n".join(missing)
        raise InputError(
            f"'{folder}' lacks these {release.name} tables:\n{listing}\n"
            "Set data.path to the folder that holds them, as it was downloaded."
        )
    return {name: files[name] for name in (*release.columns, *release.events) if name in files}
