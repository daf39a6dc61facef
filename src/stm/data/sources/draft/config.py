"""The draft as YAML, with each guess marked."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from stm.data.cohort.screens import CULTURE_WORDS
from stm.data.options import ReadOptions
from stm.data.parsing.table import Source, Table
from stm.data.parsing.times import read_times
from stm.data.parsing.words import fold, meaning_of
from stm.data.schema import TIMES
from stm.data.sources.draft.guesses import Guess, guess_table, result_meaning
from stm.data.sources.files import read_table
from stm.data.sources.locating import Place, places_in
from stm.errors import InputError
from stm.terminal import printable

_MOST_PLACES = 200
_HEAD = """\
# A draft, guessed from the export's headers and values. Check every line that says "guess", and
# fill in any that says "choose". `stm check data=THIS_FILE` shows how the export is then read.
confirmed: false  # Set this to true when you have. Until then, nothing but `stm check` runs.
"""


def draft_config(path: Path, options: ReadOptions) -> str | None:
    """None if nothing there looks like swabs."""
    places = [
        sheet
        for place in places_in(path)
        for sheet in (places_in(place.file) if place.is_workbook else [place])
    ]
    tables: dict[str, list[tuple[Place, Guess]]] = {}
    unread = []
    for place in places[:_MOST_PLACES]:
        try:
            guess = guess_table(read_table(place, "moves", options), options)
        except InputError:
            guess = None
        if guess:
            tables.setdefault(guess.table, []).append((place, guess))
        else:
            unread.append(place)
    if "swabs" not in tables:
        return None
    if "stays" in tables:
        unread += [place for place, _ in tables.pop("moves", ())]
    guesses = {name: [guess for _, guess in found] for name, found in tables.items()}
    lines = [f"path: {_text(str(path.resolve()))}", "tables:"]
    for name, found in tables.items():
        lines.append(f"  {name}: {_texts([place.name for place, _ in found])}  # guess")
    lines += [f"  # Not read: {_text(place.name)}" for place in unread]
    lines += [*_columns(guesses), *_words(guesses), *_screens(guesses["swabs"])]
    lines += _date_order([guess for found in guesses.values() for guess in found], options)
    lines += [f"encoding: {_text(options.encoding)}"] * bool(options.encoding)
    return _HEAD + "\n".join(lines) + "\n"


def _text(text: object) -> str:
    """JSON's strings are YAML's too, so that no header or word can be read as anything else."""
    shown = str(text)
    return json.dumps(shown, ensure_ascii=printable(shown) != shown)


def _texts(texts: list[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return _text(distinct[0]) if len(distinct) == 1 else f"[{', '.join(map(_text, distinct))}]"


def _columns(guesses: dict[str, list[Guess]]) -> Iterator[str]:
    yield "columns:"
    for table, found in guesses.items():
        yield f"  {table}:"
        for column in dict.fromkeys(name for guess in found for name in guess.columns):
            having = [guess for guess in found if column in guess.columns]
            reason = max(guess.reasons[column] for guess in having)
            headers = _texts([guess.columns[column] for guess in having])
            yield f"    {column}: {headers}" + f"  # guess, from {reason}" * bool(reason)
        used = {part for g in found for h in g.columns.values() for part in (h, *h.split(" + "))}
        if spare := [header for guess in found for header in guess.cells if header not in used]:
            yield f"    # Not named: {_texts(spare)}"


def _words(guesses: dict[str, list[Guess]]) -> list[str]:
    meanings: dict[str | None, list[str]] = {}
    for table, column in (("swabs", "result"), ("moves", "event")):
        for word in (word for guess in guesses.get(table, ()) for word in guess.words(column)):
            if not meaning_of(word, column):
                meaning = result_meaning(word) if column == "result" else None
                meanings.setdefault(meaning, []).append(word)
    unknown = meanings.pop(None, [])
    lines = [f"  {name}: {_texts(words)}  # guess" for name, words in meanings.items()]
    lines += [f"  # MEANING: {_texts(unknown)}  # choose what each means"] if unknown else []
    return ["words:" if meanings else "# words:", *lines] if lines else []


def _screens(swabs: list[Guess]) -> Iterator[str]:
    names = list(dict.fromkeys(word for guess in swabs for word in guess.words("screened_for")))
    cultures = [name for name in names if re.fullmatch(CULTURE_WORDS, fold(name))]
    screens = [name for name in names if name not in cultures]
    if cultures and screens:
        yield f"cultures: {_texts(cultures)}  # guess: clinical cultures, and not screens"
    if len(screens) > 1:
        yield f"screened_for: {_text(screens[0])}  # guess. A model is for one of {_texts(screens)}"
        every = shlex.quote(f"data.screened_for={','.join(map(_text, screens))}")
        yield f"# To train one for each: stm train -m data=THIS_FILE {every}"


def _date_order(guesses: list[Guess], options: ReadOptions) -> Iterator[str]:
    """Which comes first is never guessed, but one column may show it for the others."""
    shown, unclear = set(), False
    for guess in guesses:
        for header in (guess.columns[name] for name in TIMES if name in guess.columns):
            cells = guess.cells[header if header in guess.cells else header.partition(" + ")[0]]
            cells = cells.drop_duplicates().reset_index(drop=True).to_frame("start")
            table = Table(cells, Source("", cells.index.to_numpy()))
            try:
                read_times(table, "start", ReadOptions())
            except InputError:
                unclear = True
            shown |= table.source.date_orders
    if options.date_order:
        yield f"date_order: {options.date_order}"
    elif unclear and len(shown) == 1:
        yield f"date_order: {shown.pop()}  # guess, from the columns that show it"
    elif unclear:
        yield "# date_order: day_first  # choose this or month_first"
