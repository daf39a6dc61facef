"""Guessing which table a file or sheet is, and which column is which, from headers and values."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from stm.data.cohort.screens import sought_in
from stm.data.options import ReadOptions
from stm.data.parsing.cells import read_text, spell
from stm.data.parsing.table import Source, Table
from stm.data.parsing.times import read_times
from stm.data.parsing.words import fold, meaning_of
from stm.data.schema import ALL_COLUMNS, PLACE, SCHEMAS, TIMES, squash
from stm.errors import InputError

MOST_WORDS, _ROWS = 40, 300
_RESULT_WORDS = {
    "pending": r"pending|progress|await|follow|reject|cancel|invalid|equivocal|indeterm|insuffic"
    r"|inhibit|contaminat|not (?:done|tested|processed)",
    "negative": r"\b(?:no|not|non|neg\w*|nil|none|ng|sterile?|absent|clear|kein\w*|nicht|n)\b",
    "positive": r"\b(?:pos\w*|growth|grew|grown|detected|isolated|present|found|nachweis|p|y)\b",
}
_CLOCK = r"\d\d?[:h]\d\d(?::\d\d)?(?:\.\d+)?\s*(?:[ap]m)?"


@dataclass
class Guess:
    """Attributes:
    columns: our name -> the user's header.
    reasons: our name -> whether the header or the values suggested it.
    """

    table: str
    cells: pd.DataFrame
    columns: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    def words(self, column: str) -> list[str]:
        """The commonest values of one of our columns."""
        if column not in self.columns:
            return []
        return self.cells[self.columns[column]].value_counts().index[:MOST_WORDS].tolist()


def result_meaning(word: str) -> str | None:
    guessed = (name for name, pattern in _RESULT_WORDS.items() if re.search(pattern, fold(word)))
    return meaning_of(word, "result") or next(guessed, None)


def guess_table(table: Table, options: ReadOptions) -> Guess | None:
    named = {spell(name).strip(): column for name, column in table.cells.items()}
    cells = pd.DataFrame({name: read_text(each, options) for name, each in named.items() if name})
    cells = cells.dropna(axis=1, how="all")
    dates = [name for name in cells if _are_dates(cells[name])]
    guess = Guess("", cells)
    _by_header(guess, dates)
    _by_values(guess, dates)
    found = guess.columns
    if {"specimen_id", "organism", "antibiotic"} <= found.keys() and not dates:
        guess.table = "susceptibilities"
    elif "patient_id" not in found or not dates:
        return None
    elif found.keys() & {"result", "organism"}:
        guess.table = "swabs"
    elif "staff_id" in found and not found.keys() & set(PLACE):
        guess.table = "contacts"
    elif "event" in found or (found.keys() & set(PLACE) and len(dates) == 1):
        guess.table = "moves"
    elif len(dates) > 1 and found.keys() & {*PLACE, "start", "end"}:
        guess.table = "stays"
    else:
        return None
    columns = SCHEMAS[guess.table].columns
    guess.columns = {name: header for name, header in found.items() if name in columns}
    _place_dates(guess, dates, [name for name in columns if name in TIMES])
    return guess


def _take(guess: Guess, column: str, header: str, reason: str) -> None:
    if column not in guess.columns and header not in guess.columns.values():
        guess.columns[column], guess.reasons[column] = header, reason


def _by_header(guess: Guess, dates: list[str]) -> None:
    for column in ALL_COLUMNS:
        for header in guess.cells:
            if squash(header) == squash(column):
                _take(guess, column, header, "")
    for column, patterns in _patterns().items():
        for pattern in patterns:
            for header in guess.cells:
                if (header in dates) == (column in TIMES) and re.fullmatch(pattern, squash(header)):
                    _take(guess, column, header, "its header")


def _by_values(guess: Guess, dates: list[str]) -> None:
    for header in guess.cells.columns.difference(dates, sort=False):
        counts = guess.cells[header].value_counts()
        if len(counts) > MOST_WORDS:
            if counts.sum() == len(guess.cells) and counts.index.str.contains(r"\d").all():
                _take(guess, "patient_id", header, "its values")
            continue
        share = counts / len(guess.cells)
        results = [result_meaning(word) if len(word) > 1 else None for word in counts.index]
        events = [meaning_of(word, "event") for word in counts.index]
        if share[pd.notna(events)].sum() > 0.8 and "admit" in events:
            _take(guess, "event", header, "its values")
        if share[pd.notna(results)].sum() > 0.8 and "negative" in results:
            _take(guess, "result", header, "its values")
        if share[[bool(sought_in(word)) for word in counts.index]].sum() > 0.6:
            _take(guess, "screened_for", header, "its values")


def _place_dates(guess: Guess, dates: list[str], wanted: list[str]) -> None:
    """Those that no header settles are taken in the file's order, with any clock beside them."""
    for column in wanted[: 1 if guess.table == "swabs" else None]:
        for header in dates:
            _take(guess, column, header, "its dates")
    headers = list(guess.cells)
    for column in set(wanted) & guess.columns.keys():
        for beside in headers[headers.index(guess.columns[column]) + 1 :][:1]:
            if guess.cells[beside].dropna().head(_ROWS).str.lower().str.fullmatch(_CLOCK).all():
                guess.columns[column] += f" + {beside}"
                guess.reasons[column] = "its dates and clock times"


def _are_dates(cells: pd.Series) -> bool:
    """Five digits are more often an id than a spreadsheet's date."""
    top = cells.dropna().drop_duplicates().head(_ROWS).reset_index(drop=True)
    if top.str.fullmatch(r"\d{1,7}").any():
        return False
    for order in ("day_first", "month_first"):
        table = Table(top.to_frame("start"), Source("", top.index.to_numpy()))
        try:
            return bool(read_times(table, "start", ReadOptions(date_order=order)).notna().any())
        except InputError:
            continue
    return False


@cache
def _patterns() -> dict[str, list[str]]:
    return yaml.safe_load((Path(__file__).parent / "headers.yaml").read_bytes())
