"""Laboratory lists with no result column, in which the organism says whether anything grew."""

import re

import numpy as np
import pandas as pd

from stm.data.names import read_organism
from stm.data.names.text import plain, vocabulary
from stm.data.options import ReadOptions
from stm.data.parsing.cells import distinct, expand, read_text
from stm.data.parsing.headers import lacks_columns
from stm.data.parsing.table import Table
from stm.data.parsing.words import look_up, meaning_of, own_words

_DENIAL = (
    r"^(?:no|not|nothing|negative for)\b|\b(?:negative|not (?:detected|isolated|found|grown))$"
)


def results_from_organisms(tables: dict[str, Table], options: ReadOptions) -> None:
    swabs = tables["swabs"]
    if "result" in swabs.cells or "organism" not in swabs.cells:
        return
    results = growth(swabs.cells["organism"], options)
    # Blanks beside organisms are more likely negatives, told in a column that was not named.
    blank = read_text(swabs.cells["organism"], options).isna()
    if blank.sum() > (results == "negative").sum():
        headers = [*swabs.source.headers.values(), *swabs.spare]
        raise lacks_columns("swabs", [["result"]], swabs.spare, headers, swabs.source)
    swabs.count(len(results), "with their result read from the organism")
    # A number, so that the user's words for results are not applied to it again.
    swabs.cells["result"] = results.map({"positive": 1.0, "negative": 0.0}).astype(float)
    swabs.cells["organism"] = swabs.cells["organism"].where(results == "positive")
    swabs.derived.add("result")


def growth(organisms: pd.Series, options: ReadOptions) -> pd.Series:
    """For each cell, `positive`, `negative` or a gap."""
    codes, names = distinct(organisms, options)
    theirs = own_words("result", options)
    meanings = names.map(
        lambda name: look_up(name, theirs, "data.words") or _meaning(name), na_action="ignore"
    ).astype("str")
    return expand(meanings.mask(meanings == "pending", np.nan), codes)


def _meaning(name: str) -> str:
    words = plain(name)
    for meaning, listed in vocabulary("no_growth").items():
        if words in map(plain, listed):
            return meaning
    if not words and name != "+":
        return "pending"
    # "MRSA not detected" names nothing, but "Staphylococcus, coagulase negative" does.
    if re.search(_DENIAL, words) and all(one.name == "organisms" for one in read_organism(name)):
        return "negative"
    return meaning_of(name, "result") or "positive"
