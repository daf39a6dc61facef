"""A drawing of the paths that may have led to one patient."""

import textwrap
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from stm.explain.paths.tracer import Step, TransmissionPath
from stm.report.explain.summary import share
from stm.report.style import VERMILION, WIDTH
from stm.terminal import printable

_GREEN, _LINE = "#009E73", "#566068"
_CARRIER: dict[str, Any] = {"marker": "o", "color": VERMILION, "linestyle": ""}
_NOT_KNOWN: dict[str, Any] = _CARRIER | {"color": _GREEN, "markerfacecolor": "white"}
_LINK: dict[str, Any] = {"marker": "s", "color": _LINE, "linestyle": ""}
_SOURCE, _LAST_LINK, _BEND, _PATIENT = 0.18, 0.68, 0.77, 0.89
_LONGEST_ID = 18


def paths_figure(paths: list[TransmissionPath]) -> Figure:
    """A lane for each path, in order of time from left to right, all ending at the patient."""
    figure = Figure((WIDTH, 0.8 + 0.8 * len(paths)))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(len(paths) - 0.4, -0.6))
    axes.set_axis_off()
    axes.set_title("Hypotheses, not established transmission. Time runs from left to right.")
    end = _PATIENT, (len(paths) - 1) / 2
    for lane, path in enumerate(paths):
        steps, width = path.steps[:-1], 0.6 + 2.4 * path.weight
        places = np.linspace(_LAST_LINK, _SOURCE, len(steps))[::-1]
        axes.text(0, lane, f"{lane + 1}.  {share(path.weight)}", va="center", weight="bold")
        for left, right in pairwise(places):
            _arrow(axes, (left, lane), (right, lane), width, 8)
        axes.plot([_LAST_LINK, _BEND], [lane, lane], color=_LINE, linewidth=width)
        _arrow(axes, (_BEND, lane), end, width, 13)
        for place, step in zip(places, steps, strict=True):
            _node(axes, place, lane, step, lasting=len(steps) == 1)
    patient = paths[0].steps[-1]
    axes.plot(*end, markersize=20, **(_CARRIER if patient.positive_on else _NOT_KNOWN))
    words = f"{_name(patient.id)}\n{textwrap.fill(_status(patient), 10)}"
    axes.annotate(words, end, (14, 0), textcoords="offset points", va="center", weight="bold")
    key = {
        "Patient with a positive swab": _CARRIER,
        "Patient not known positive": _NOT_KNOWN,
        "Ward, room, bed or staff": _LINK,
    }
    handles = [Line2D([], [], **look) for look in key.values()]
    figure.legend(handles, list(key), loc="outside lower center", ncols=3)
    return figure


def _arrow(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], width: float, gap: int
) -> None:
    look = {"arrowstyle": "-|>", "color": _LINE, "linewidth": width, "shrinkA": 0, "shrinkB": gap}
    axes.annotate("", end, start, arrowprops=look, zorder=1)


def _node(axes: Axes, x: float, y: float, step: Step, lasting: bool) -> None:
    if step.kind == "patient":
        axes.plot(x, y, markersize=13, **(_CARRIER if step.positive_on else _NOT_KNOWN))
        above, below = _name(step.id), _status(step)
    else:
        axes.plot(x, y, markersize=9, **_LINK)
        above = f"{step.kind} {_name(step.id)}"
        if lasting:
            above = f"a lasting source in\n{above}"
        if step.kind == "bed" and step.room_id:
            above += f"\nin room {_name(step.room_id)}"
        below = f"{step.start}" + (f"\nto {step.end}" if step.end != step.start else "")
    beside: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
    axes.annotate(above, (x, y), (0, 9), va="bottom", **beside)
    axes.annotate(below, (x, y), (0, -9), va="top", color=_LINE, fontsize=7, **beside)


def _status(patient: Step) -> str:
    return f"positive {patient.positive_on}" if patient.positive_on else "not known positive"


def _name(text: str) -> str:
    return textwrap.fill(printable(text), _LONGEST_ID, max_lines=2, placeholder="…")
