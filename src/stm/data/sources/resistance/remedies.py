"""The names that are not understood, and the options that settle them."""

import shlex

import pandas as pd

from stm.data.names import Names
from stm.data.names.antibiotics import UNCLEAR, UNTESTED
from stm.data.names.own import OTHER

from .answers import Why
from .antibiograms import read_results

SAY_INTERMEDIATE = (
    "Set target.count_intermediate=true if your laboratory's I means intermediate (CLSI, and "
    "EUCAST before 2019), or target.count_intermediate=false if it means susceptible at increased "
    "exposure (EUCAST since 2019)."
)
_OPTIONS = {
    Why.ORGANISM: ("organisms", "NAME", f"; NAME may be {OTHER}, for one that is no target"),
    Why.ANTIBIOTIC: ("antibiotics", "NAME", f"; NAME may be {OTHER}, for one that is not counted"),
    Why.INTERPRETATION: ("interpretations", "R", ". Zone sizes and MICs must be interpreted first"),
}


def remedy(why: Why, word: str) -> str:
    """How to say what a word means, as it can be pasted into a shell."""
    if why not in _OPTIONS:
        return ""
    kind, meaning, more = _OPTIONS[why]
    example = shlex.quote(f"data.names.{kind}.{word[:60].replace('=', ' ') or 'WORD'}={meaning}")
    return f"Say what each means, as in {example}{more}."


def names_not_understood(tests: pd.DataFrame, names: Names) -> dict[Why, pd.Series]:
    """The rows of each such antibiotic and interpretation, commonest first."""
    _, results = read_results(tests, names)

    def rows(chosen: pd.Series, column: str) -> pd.Series:
        counts = results[chosen].groupby(column)["rows"].sum()
        return counts.sort_values(ascending=False, kind="stable")

    unnamed = (results["agent"] == "") & (results["grade"] != UNTESTED)
    return {
        Why.ANTIBIOTIC: rows(unnamed, "antibiotic"),
        Why.INTERPRETATION: rows(results["grade"] == UNCLEAR, "interpretation"),
    }
