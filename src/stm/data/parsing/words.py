"""Reading columns that take a few words, ours or the user's own."""

import re
import shlex
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from stm.data.options import ReadOptions, listed
from stm.data.parsing.cells import distinct, expand, gap_words, spell
from stm.data.parsing.table import Table, quote, quote_all
from stm.errors import InputError, unknown


def word_lists(name: str) -> dict[str, Any]:
    return yaml.load((Path(__file__).parent / f"{name}.yaml").read_bytes(), yaml.BaseLoader)


VOCABULARY: dict[str, dict[str, tuple[str, ...]]] = {
    "result": {
        "positive": ("positive", "pos", "+", "1", "1.0", "1,0", "true", "yes", "detected"),
        "negative": ("negative", "neg", "-", "0", "0.0", "0,0", "false", "no", "not detected"),
        "pending": ("pending",),
    },
    "cleaning": {"before": ("before",), "after": ("after",)},
    "event": {meaning: tuple(words) for meaning, words in word_lists("events").items()},
    "subject": {"patient": ("patient",), "bed": ("bed",), "room": ("room",)},
}
MEANINGS = [meaning for meanings in VOCABULARY.values() for meaning in meanings]


def read_words(table: Table, name: str, options: ReadOptions) -> pd.Series:
    """Each cell's meaning, or NaN for a gap."""
    return expand(*distinct_meanings(table, name, options))


def distinct_meanings(
    table: Table, name: str, options: ReadOptions
) -> tuple[pd.Series, np.ndarray]:
    """The meaning of each distinct cell, and each row's position among those."""
    # A user whose gaps are written "-" may still have negatives that are.
    codes, text = distinct(table.column(name), replace(options, missing=[]))
    theirs = [] if table.validated else own_words(name, options)
    meanings = text.map(
        lambda cell: look_up(cell, theirs, "data.words") or meaning_of(cell, name),
        na_action="ignore",
    ).astype("str")
    strange = text.notna() & meanings.isna() & ~text.isin(gap_words(options))
    if strange.any():
        words = text[strange].drop_duplicates()
        first, *others = VOCABULARY[name]
        example = shlex.quote(f'data.words.{first}=["{quote(words.iloc[0])[1:-1]}"]')
        table.refuse(
            strange.to_numpy()[codes],
            name,
            f"{{}} is not a word for {' or '.join(VOCABULARY[name])}",
            f"Words not understood: {quote_all(words, most=12)}.\nList each under its meaning, "
            f"as in {example}; likewise {' and '.join(f'data.words.{m}' for m in others)}.",
        )
    if name == "result":
        # Beside "negative", and with no "+", a dash more likely stands for no result.
        folded = text.map(fold, na_action="ignore")
        dash = (folded == "-") & (look_up("-", theirs, "data.words") is None)
        if ((meanings == "negative") & ~dash).any() and not (folded == "+").any():
            table.refuse(
                (dash & ~text.isin(gap_words(options))).to_numpy()[codes],
                name,
                "{} could be a negative or no result, since other negatives are spelt out",
                "Say which: 'data.words.negative=[-]' or 'data.words.pending=[-]'.",
            )
            meanings = meanings.mask(dash)
    return meanings, codes


def own_words(column: str, options: ReadOptions) -> list[tuple[Any, str]]:
    """The user's (word, meaning) pairs for one of our columns."""
    pairs = word_pairs(options.words, MEANINGS, "data.words")
    return [(word, meaning) for word, meaning in pairs if meaning in VOCABULARY[column]]


def meaning_of(cell: str, column: str) -> str | None:
    """Among our own words. An event may hold its code, as in ADT^A01 and "A01 - Admit"."""
    word = fold(cell).rstrip(".")
    if column == "event":
        code = re.search(r"(?<![a-z\d])a\d\d(?![a-z\d])", word)
        word = code[0] if code else " ".join(re.findall(r"\w+", word))
    return next((meaning for meaning, words in VOCABULARY[column].items() if word in words), None)


def word_pairs(
    mapping: Mapping[Any, Any], meanings: list[str], option: str
) -> list[tuple[Any, str]]:
    """(word, meaning) pairs from `{meaning: words}` or `{word: meaning}`, as people write both."""
    spelt = {fold(meaning): meaning for meaning in meanings}

    def pairs() -> Iterator[tuple[Any, str]]:
        for key, value in mapping.items():
            if isinstance(value, Mapping):
                yield from word_pairs(value, meanings, f"{option}.{key}")
            elif fold(value) in spelt:
                yield key, spelt[fold(value)]
            elif fold(key) in spelt:
                yield from ((word, spelt[fold(key)]) for word in listed(value))
            else:
                wrong = value if isinstance(value, str) and option != "data.words" else key
                raise unknown(f"meaning in {option}", wrong, meanings)

    return list(pairs())


def look_up(cell: str, pairs: list[tuple[Any, str]], option: str) -> str | None:
    """The meaning that the user gave to a cell's text, if any."""
    meanings = {meaning for word, meaning in pairs if fold(word) == fold(cell)} or {
        meaning for word, meaning in pairs if read_by_yaml_as(cell, word)
    }
    if len(meanings) > 1:
        raise InputError(
            f"{option} makes {quote(cell)} both {' and '.join(sorted(meanings))}.\n"
            "Give it one meaning, and put quotes around words such as no and 010."
        )
    return next(iter(meanings), None)


def fold(word: Any) -> str:
    """A word without the differences that carry no meaning: case, spacing and kind of dash."""
    text = unicodedata.normalize("NFKC", spell(word)).casefold()
    return re.sub(r"[\s_]+", " ", re.sub("[\u2010-\u2014\u2212]", "-", text)).strip()


def read_by_yaml_as(text: str, value: Any) -> bool:
    """Whether `text`, left unquoted in a config, would have arrived here as `value`."""
    if isinstance(value, bool):
        return text.lower() in (("yes", "true", "on") if value else ("no", "false", "off"))
    if isinstance(value, int) and re.fullmatch(r"0[0-7]{1,18}", text):
        return int(text, 8) == value
    number = re.fullmatch(r"[+-]?[0-9]+\.?[0-9]*", text)
    return isinstance(value, int | float) and number is not None and float(text) == value
