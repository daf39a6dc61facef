"""Keeping to one screen, since a negative counts only for what was sought."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions, listed
from stm.data.parsing.cells import distinct, expand, read_text
from stm.data.parsing.headers import override
from stm.data.parsing.order import row_keys
from stm.data.parsing.table import Table, quote, quote_all
from stm.data.parsing.words import fold, look_up
from stm.data.schema import PLACE, squash
from stm.errors import InputError

_SOUGHT = {
    "MRSA": r"mrsa|sarm|met?h?icillin.resist\w*",
    "VRE": r"vre|gre|erv|(?:vancomycin|glycopeptide).resist\w*",
    "CPE": r"cpe|cre|cpo|cro|epc|kpc|ndm|oxa.?48|carbapenem\w*",
    "ESBL": r"esbl|blse",
    "MRGN": r"[34]?mrgn",
    "Acinetobacter": r"crab|mrab|acinetobacter",
    "C. auris": r"auris",
    "C. difficile": r"c\W*diff|difficile",
}
_TEST_HEADER = r"(?:lab)?(?:test|assay|investigation|order|panel|screen|screening|target)"
_TEST_HEADER += r"(?:name|code|type|id)?"
_MOST_TESTS = 50
CULTURE = "clinical culture"
"""What a cohort's `screened_for` holds for one."""
CULTURE_WORDS = (
    r"(?:(?:clinical|routine|diagnostic|bacterial|blood|urine|wound|sputum) )?cultures?"
    r"|clinical(?: sample| specimen)?|m?c ?(?:&|and) ?s"
)


def sought_in(text: Any) -> frozenset[str]:
    """The usual targets of screening that a test's name mentions."""
    return frozenset(
        name
        for name, pattern in _SOUGHT.items()
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", fold(text))
    )


def sought_by(screens: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(sought_in, screens))


def same_screens(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether two lists name the same screen, as far as can be told from the names."""
    first, second = (set(map(fold, names)) for names in (one, other))
    sought = [sought_by(first), sought_by(second)]
    return sought[0] == sought[1] if all(sought) else not first.isdisjoint(second)


def choose_screen(swabs: Table, options: ReadOptions) -> None:
    if "screened_for" not in swabs.cells:
        if listed(options.screened_for):
            raise InputError(
                f"data.screened_for is set, but {swabs.source.name} has no such column.\n"
                "Name its header with data.columns.screened_for, or set data.screened_for=null."
            )
        return
    cultures = _find_cultures(swabs, options)
    codes, text = distinct(swabs.cells["screened_for"].mask(cultures), options)
    found = sorted({fold(word): word for word in text.dropna()}.values())
    where = f"{swabs.source.name}, column {quote(swabs.source.headers['screened_for'])}"
    chosen = [(word, "chosen") for word in listed(options.screened_for)]
    if not chosen and len(found) > 1:
        raise InputError(
            f"{where}: the swabs were screened for {quote_all(found)}, and a negative for one "
            f"says nothing about another.\nChoose one: {override('data.screened_for', found[0])}. "
            "List any that mark clinical cultures in data.cultures."
        )
    if not found and (not chosen or swabs.validated) and not cultures.any():
        return
    chosen = chosen or [(word, "chosen") for word in found]
    wanted = text.isin([w for w in text.dropna() if look_up(w, chosen, "data.screened_for")])
    if not found and not chosen:
        wanted[:] = True
    if len(codes) and not wanted.any():
        raise InputError(
            f"{where}: no swab was screened for {quote_all(listed(options.screened_for))}.\n"
            f"Set data.screened_for to one of: {quote_all(found) or 'null, as all are blank'}."
        )
    # If blank rows that grew something are cultures, blank rows that did not are no screens either.
    blank = read_text(swabs.cells["screened_for"], options).isna().to_numpy()
    if cultures.any():
        swabs.cells["screened_for"] = expand(text, codes).mask(cultures, CULTURE)
    if listed(options.screened_for) or (blank & cultures).any():
        swabs.drop(~wanted.to_numpy()[codes] & ~cultures, "not screened for what was chosen")


def _find_cultures(swabs: Table, options: ReadOptions) -> np.ndarray:
    codes, text = distinct(swabs.cells["screened_for"], options)
    values = text.dropna()
    marked = [(word, "culture") for word in listed(options.cultures)]
    chosen = [(word, "chosen") for word in listed(options.screened_for)]
    if swabs.validated:
        return (text == CULTURE).to_numpy()[codes]
    if options.cultures is None and values.map(sought_in).any():
        plain = values[values.map(fold).str.fullmatch(CULTURE_WORDS)]
        marked = [(w, "culture") for w in plain if not look_up(w, chosen, "data.screened_for")]
    listed_as = text.isin([word for word in values if look_up(word, marked, "data.cultures")])
    cultures = listed_as.to_numpy()[codes]
    if len(values) and (options.cultures is None or marked):
        grew = read_text(swabs.column("organism"), options).notna().to_numpy()
        cultures |= text.isna().to_numpy()[codes] & grew
    return cultures


def keep_grown_cultures(swabs: Table) -> None:
    """A culture that grew nothing was not looking where carriage is, so it clears nobody."""
    cultures = swabs.cells["screened_for"] == CULTURE
    grown = cultures & (swabs.cells["result"] == 1)
    swabs.count(grown.sum(), "clinical cultures, which are history and never targets")
    swabs.drop((cultures & ~grown).to_numpy(), "clinical cultures with no growth, or none yet")


def refuse_pooled_screens(swabs: Table, options: ReadOptions) -> None:
    """Look for a column that says what was sought, and that is not read as `screened_for`."""
    if swabs.validated or "screened_for" in swabs.source.headers:
        return
    headers = swabs.source.headers
    columns = {
        headers[name]: swabs.cells[name]
        for name in headers
        if name not in ("patient_id", *PLACE, "specimen_id") and swabs.cells[name].dtype == "str"
    }
    columns |= {header: cells.loc[swabs.source.rows] for header, cells in swabs.spare.items()}
    negative = (swabs.cells["result"] == 0).to_numpy()
    for header, cells in columns.items():
        codes, text = distinct(cells, options)
        # What grew is told only of positives, but what was sought is told of negatives too.
        tests = text[np.unique(codes[negative])].dropna()
        if not 1 < len(tests) <= _MOST_TESTS:
            continue
        # A remark such as "MRSA last year" is on few rows, and a test's name on all.
        sought = {code: sought_in(test) for code, test in tests.items() if sought_in(test)}
        named = (
            len(set(sought.values())) > 1 and np.isin(codes[negative], list(sought)).mean() > 0.5
        )
        if named or (re.fullmatch(_TEST_HEADER, squash(header)) and _side_by_side(swabs, codes)):
            first = tests[next(iter(sought), tests.index[0])]
            raise InputError(
                f"{swabs.source.name}, column {quote(header)}: {quote_all(tests)} look like "
                "different screens, and a negative for one says nothing about another.\n"
                f"Choose one: {override('data.columns.screened_for', header)} "
                f"{override('data.screened_for', first)}. If they are one screen, list them all in "
                "data.screened_for."
            )


def _side_by_side(swabs: Table, codes: np.ndarray) -> bool:
    """Whether a subject often has several of these tests at one time."""
    occasions = row_keys(swabs.cells, ["patient_id", *PLACE, "sampled_at"])
    return bool((pd.Series(codes).groupby(occasions).nunique() > 1).mean() > 0.2)
