"""What reading left unused, or may have misunderstood."""

from collections.abc import Iterator

import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows, count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.numbers import as_numbers
from stm.data.cohort.table import quote_all
from stm.data.cohort.words import fold

_SURFACES = r"(?i)\b(?:bed ?rail|rail|sink|drain trap|toilet|mattress|door|floor|curtain|tap)s?\b"


def unread(cohort: Cohort) -> Iterator[Finding]:
    if cohort.origin.unread:
        yield Finding(
            "unread_tables",
            f"Sheets or files that were not read: {len(cohort.origin.unread):,}.",
            f"If one of {quote_all(cohort.origin.unread)} is a table of the cohort, name it, "
            "as in data.tables.stays=NAME.",
        )
    for name, source in cohort.sources.items():
        if source.ignored:
            use = f", or in data.features.{name} if known beforehand" * (name in ("swabs", "stays"))
            yield Finding(
                "ignored_columns",
                f"Ignored: {count(len(source.ignored), 'column')} of {name}.",
                f"In {source.name}: {quote_all(source.ignored, most=30)}. "
                f"To use one, name it in data.columns{use}.",
            )


def rows_left_out(cohort: Cohort) -> Iterator[Finding]:
    for name, source in cohort.sources.items():
        if source.left_out:
            reasons = "; ".join(f"{rows:,} {reason}" for reason, rows in source.left_out.items())
            yield Finding("rows_left_out", f"Rows left out of {name}: {reasons}.")
        if source.short_rows:
            yield Finding(
                "short_rows",
                f"Fewer cells than the header: {count(len(source.short_rows), 'row')} of {name}.",
                f"See {source.name}, row {source.short_rows[0]}. The last cells are read as gaps; "
                "check that the file was not cut short.",
            )


def surfaces_read_as_patients(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs
    sites = pd.Series(swabs["site"].unique())
    surfaces = sites[sites.str.replace("_", " ").str.contains(_SURFACES)]
    yield from about_rows(
        cohort,
        "swabs",
        (swabs["subject"] == "patient") & swabs["site"].isin(surfaces),
        "site",
        "surface_as_patient",
        "Swabs read as a patient's although their site sounds like a surface",
        "Give them a bed_id or room_id, and map the site in data.subject_by_site.",
    )


def several_spellings(cohort: Cohort) -> Iterator[Finding]:
    """Wards and categories that were typed by hand, and so split in two."""
    for name, features in cohort.features.items():
        table = getattr(cohort, name)
        for column in dict.fromkeys(["ward_id", "condition", *features]):
            if column not in table or table[column].dtype != "str":
                continue
            spellings = pd.Series(table[column].value_counts().index)
            rarer = spellings[spellings.map(lambda word: fold(word).rstrip(".")).duplicated()]
            yield from about_rows(
                cohort,
                name,
                table[column].isin(rarer),
                column,
                "several_spellings",
                f"Values of {column} that differ from others only in case, spacing or a full stop",
                "They are treated as different.",
            )


def words_among_numbers(cohort: Cohort) -> Iterator[Finding]:
    for name, columns in cohort.features.items():
        table = getattr(cohort, name)
        for column in columns:
            if table[column].dtype != "str":
                continue
            cells = table[column].value_counts()
            is_word = as_numbers(pd.Series(cells.index)).isna().to_numpy()
            if cells[is_word].sum() < cells.sum() / 2:
                yield from about_rows(
                    cohort,
                    name,
                    table[column].isin(cells.index[is_word]),
                    column,
                    "words_among_numbers",
                    f"Words among the numbers of {column}",
                    "If they mean a gap, list them in data.missing.",
                )
