"""The tables of a cohort, their columns, and the user's names for them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stm.data.options import ReadOptions, listed
from stm.errors import InputError, unknown

PLACE = ("ward_id", "room_id", "bed_id")
# In order of precedence, for a row that does not say what its subject is.
SUBJECT_IDS = {"patient": "patient_id", "bed": "bed_id", "room": "room_id"}
TIMES = ("sampled_at", "reported_at", "start", "end", "moved_at", "observed_at", "contact_at")


@dataclass(frozen=True)
class Schema:
    """One table. Each entry of `required` lists columns of which at least one must be there."""

    columns: tuple[str, ...]
    required: tuple[tuple[str, ...], ...]
    time: str | None = None
    others_are_features: bool = False


_ANY_ID = tuple(SUBJECT_IDS.values())
SCHEMAS = {
    "swabs": Schema(
        (
            *("subject", "patient_id", *PLACE, "sampled_at", "reported_at", "result", "site"),
            *("condition", "cleaning", "screened_for", "organism", "specimen_id", "isolate"),
            "strain",
        ),
        required=(_ANY_ID, ("sampled_at",), ("result", "organism")),
        time="sampled_at",
    ),
    "stays": Schema(
        ("patient_id", "start", "end", *PLACE, "admission_id"),
        required=(("patient_id",), ("start",), ("end",)),
        time="start",
    ),
    "moves": Schema(
        ("patient_id", "moved_at", "event", *PLACE, "admission_id"),
        required=(("patient_id",), ("moved_at",)),
        time="moved_at",
    ),
    "patients": Schema(("patient_id",), required=(("patient_id",),), others_are_features=True),
    "rooms": Schema(("ward_id", "room_id"), required=(("room_id",),), others_are_features=True),
    "observations": Schema(
        ("subject", "patient_id", *PLACE, "observed_at"),
        required=(_ANY_ID, ("observed_at",)),
        time="observed_at",
        others_are_features=True,
    ),
    "contacts": Schema(
        ("patient_id", "staff_id", "contact_at"),
        required=(("patient_id",), ("staff_id",), ("contact_at",)),
        time="contact_at",
    ),
    "susceptibilities": Schema(
        ("specimen_id", "organism", "isolate", "antibiotic", "interpretation"),
        required=(("specimen_id",), ("organism",)),
    ),
}
TABLES = tuple(name for name in SCHEMAS if name != "moves")
"""Those that a cohort holds. Moves become stays."""
ALL_COLUMNS = {column for schema in SCHEMAS.values() for column in schema.columns}


def normalise(name: Any) -> str:
    """A name in lower case, with underscores for spaces and punctuation."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\W_]+", "_", text).strip("_")


def squash(name: Any) -> str:
    """A name without separators, so that `PatientID` and `Patient ID` compare equal."""
    return normalise(name).replace("_", "")


def mapped_headers(table: str, options: ReadOptions) -> dict[str, list[Any]]:
    """The headers that the user gave for a table's columns; those for this table alone win."""
    columns = SCHEMAS[table].columns
    shared: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in options.columns.items():
        if key not in SCHEMAS:
            if key not in ALL_COLUMNS:
                raise _unknown_column("data.columns", key, value, ALL_COLUMNS)
            shared[key] = value
        elif not isinstance(value, Mapping):
            raise InputError(
                f"data.columns.{key} maps the columns of one table. Write data.columns.{key}"
                f".COLUMN=HEADER, or data.tables.{key}=NAME to name its sheet or file."
            )
        elif key == table:
            own = dict(value)
    for key, value in own.items():
        if key not in columns:
            raise _unknown_column(f"data.columns.{table}", key, value, set(columns))
    claimed = {squash(header) for value in own.values() for header in listed(value)}
    headers = {
        key: [header for header in listed(value) if squash(header) not in claimed]
        for key, value in shared.items()
        if key in columns
    }
    return headers | {key: listed(value) for key, value in own.items()}


def row_limit(table: str, options: ReadOptions) -> tuple[int, str]:
    """The most rows that a table may have, and the option that sets it."""
    key = "event_rows" if table in ("moves", "observations", "contacts") else "rows"
    return getattr(options.limits, key), f"data.limits.{key}"


def refuse_too_many_rows(rows: int, table: str, source: str, options: ReadOptions) -> None:
    limit, option = row_limit(table, options)
    if rows > limit:
        raise InputError(
            f"{source} has more than {limit:,} rows, the limit for {table}.\n"
            f"Export fewer wards or a shorter period, or raise {option} if memory allows."
        )


def _unknown_column(prefix: str, key: str, value: Any, columns: set[str]) -> InputError:
    if isinstance(value, str) and value in columns:
        return InputError(f"{prefix}.{key}={value} is back to front: write {prefix}.{value}={key}")
    return unknown(f"column in {prefix}", key, columns)
