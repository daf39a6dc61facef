"""One look for every figure, and its SVG."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from stm.terminal import printable

WIDTH = 7.2  # inches: two columns of a journal page
# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes and markers repeat
# the distinction for print in black and white.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#C4C9CE"
_COLOURS = (BLUE, VERMILION, "#000000", "#009E73", "#CC79A7", "#E69F00")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.3)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)), (0, (2, 1)))
MARKERS = "osD^vP"
MOST_FEATURED = len(_COLOURS)
GUIDE: dict[str, Any] = {"color": "#7A8288", "linewidth": 0.7, "zorder": 1}

_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "stm",  # the same figure gives the same file
    "text.parse_math": False,
    "text.usetex": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings():
        # The reader's fonts draw the text, so a script that ours lacks is no loss.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def lines(models: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a dash pattern for each of up to six models."""
    looks = zip(models, _COLOURS, _DASHES, strict=False)
    return {model: {"color": colour, "linestyle": dashes} for model, colour, dashes in looks}


def label(text: str) -> str:
    """Users' text, wrapped so that it cannot squeeze the axes away."""
    return textwrap.fill(printable(text), 40, max_lines=2, placeholder="…")


def svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
