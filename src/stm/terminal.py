"""Printing to a terminal, a file or a pipe, none of which may stop the work."""

import codecs
import io
import os
from typing import IO

from rich.console import Console
from rich.text import Text

_PLAIN = str.maketrans({"−": "-", "…": "...", "≥": ">=", "≤": "<="})


class Terminal(Console):
    """Text is never read as markup."""

    def __init__(self, stderr: bool = False, quiet: bool = False) -> None:
        super().__init__(stderr=stderr, quiet=quiet, markup=False, highlight=False, emoji=False)
        tolerate_any_text(self.file)

    def say(self, text: str, style: str = "") -> None:
        self.print(Text(printable(text), style), soft_wrap=True)

    def on_broken_pipe(self) -> None:
        self.quiet = True
        silence(self.file)


def printable(text: str) -> str:
    """One line without control characters, which SVG, LaTeX and terminals all mishandle."""
    return "".join(character if character.isprintable() else " " for character in text)


def tolerate_any_text(stream: IO[str]) -> None:
    """Windows gives redirected output an encoding that lacks a minus sign, and most scripts."""
    if isinstance(stream, io.TextIOWrapper) and not stream.encoding.lower().startswith("utf"):
        codecs.register_error("stm.plain", _plain)
        stream.reconfigure(errors="stm.plain")


def silence(stream: IO[str]) -> None:
    """For a pipe whose reader has gone, as in `stm ... | head`."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _plain(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_PLAIN)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
