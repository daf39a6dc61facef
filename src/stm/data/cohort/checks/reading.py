"""What reading left unused, or may have misunderstood."""

from collections.abc import Iterator

import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows, count
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.subjects import is_body_site
from stm.data.parsing.numbers import as_numbers
from stm.data.parsing.table import quote, quote_all
from stm.data.privacy import LEAST_PATIENTS, is_record_number, patients_of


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
        if source.changed:
            changes = "; ".join(f"{rows:,} {change}" for change, rows in source.changed.items())
            yield Finding("rows_changed", f"Rows of {name} that were adjusted: {changes}.")
        if source.short_rows:
            yield Finding(
                "short_rows",
                f"Fewer cells than the header: {count(len(source.short_rows), 'row')} of {name}.",
                f"See {source.row(source.short_rows[0])}. The last cells are read as gaps; "
                "check that the file was not cut short.",
            )


def unknown_sites(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs
    if "subject" in cohort.sources["swabs"].headers or cohort.options.subject_by_site:
        return
    sites = [site for site in swabs["site"].dropna().unique() if not is_body_site(site)]
    yield from about_rows(
        cohort,
        "swabs",
        (swabs["subject"] == "patient") & swabs["site"].isin(sites),
        "site",
        "unknown_site",
        "Swabs read as a patient's, from a site that is not a known part of the body",
        f"If any of {quote_all(sites)} is not a patient's, map it in data.subject_by_site.",
    )


def assumed_encoding(cohort: Cohort) -> Iterator[Finding]:
    """Almost any bytes are valid Windows-1252, so only the user can tell that it is right."""
    for name, source in cohort.sources.items():
        if source.encoding == "Windows-1252" and not cohort.options.encoding:
            words = pd.Series(source.headers.values(), dtype="str")
            for _, column in getattr(cohort, name).select_dtypes("str").items():
                words = pd.concat([words, pd.Series(column.unique()).dropna()])
            if len(accented := words[~words.str.isascii()]):
                yield Finding(
                    "assumed_encoding",
                    f"The file of {name} is not UTF-8, and was read as Windows-1252.",
                    f"If {quote(accented.iloc[0])} in {source.name} is garbled, name the encoding, "
                    "as in data.encoding=cp1250.",
                )


def rare_categories(cohort: Cohort) -> Iterator[Finding]:
    """Names, record numbers and birth dates end here, since no model may hold them."""
    for name, columns in cohort.features.items():
        table = getattr(cohort, name)
        for column in columns if "patient_id" in table else ():
            advice = f"If the column identifies patients, leave it out: 'data.ignore=[{column}]'."
            if table[column].dtype != "str":
                if name != "observations" and is_record_number(
                    table[column].to_numpy(), table["patient_id"]
                ):
                    yield Finding(
                        "rare_categories",
                        f"{column} in {name} looks like record numbers or dates, so no model "
                        "uses or stores it.",
                        f"{advice} If it is a measurement, give it in larger units.",
                    )
                continue
            patients = patients_of(table[column].str.lower(), table["patient_id"])
            words = patients[as_numbers(pd.Series(patients.index)).isna().to_numpy()]
            rare = words[words.between(1, LEAST_PATIENTS - 1)]
            if (
                rare.sum() > max(words.sum() / 4, 2 * LEAST_PATIENTS)
                and words.sum() >= patients.sum() / 2
            ):
                yield Finding(
                    "rare_categories",
                    f"{len(rare):,} of the {len(words):,} values of {column} in {name} belong to "
                    f"fewer than {LEAST_PATIENTS} patients, so no model uses or stores them.",
                    advice,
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
                    "They count as gaps, and a common one also as a category.",
                )
