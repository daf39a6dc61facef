"""Names in a form that can be compared, and the files that list them."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml


@cache
def vocabulary(name: str) -> dict[str, Any]:
    """A file of the package. Every value is text, or `no` and `010` would not be words."""
    text = (Path(__file__).parent / f"{name}.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def lowered(name: str) -> str:
    """Without case, accents or typographic dashes."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub("[\u2010-\u2014\u2212]", "-", "".join(letters).casefold())


def plain(name: str) -> str:
    """Words and numbers with single spaces between them, so `KPC-2` and `kpc2` are equal."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", lowered(name)))


def code(name: str) -> str:
    """`plain`, but with a closing sign, which is all that tells `gm+` from `gm-`."""
    return plain(name) + "".join(re.findall(r"([+-])[\s)]*$", lowered(name)))


def holds(text: str, words: str) -> bool:
    """Whether plain text holds these whole words."""
    return f" {words} " in f" {text} "


def each_name(names: pd.Series, read: Callable[[str], Any], gap: Any = None) -> np.ndarray:
    """`read` of every cell, worked out once for each distinct name."""
    codes, distinct = pd.factorize(names)
    return np.array([*map(read, distinct), gap])[codes]
