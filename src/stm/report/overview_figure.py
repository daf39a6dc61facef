"""A sweep's overview: its last setting along each panel, and a panel for each of the others."""

import numpy as np
from matplotlib.figure import Figure

from stm.report import style
from stm.report.overview import Overview


def overview_figure(overview: Overview) -> str:
    with style.styled():
        return style.svg(_figure(overview))


def _figure(overview: Overview) -> Figure:
    *across, along = overview.conditions[0]
    panels: dict[str, list[int]] = {}
    for index, condition in enumerate(overview.conditions):
        title = ", ".join(f"{key.rpartition('.')[2]}: {condition[key]}" for key in across)
        panels.setdefault(title, []).append(index)
    columns = min(len(panels), 4)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(style.WIDTH, 0.8 + 2.4 * rows))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    looks = style.lines(overview.models)
    for axes, (title, members) in zip(grid.flat, panels.items(), strict=False):
        for order, (name, look) in enumerate(looks.items()):
            found = [overview.gains[index].get(name) for index in members]
            gain, low, high = (
                [getattr(row, field, np.nan) for row in found]
                for field in ("difference", "ci_low", "ci_high")
            )
            x = np.arange(len(members)) + 0.11 * (order - (len(looks) - 1) / 2)
            axes.vlines(x, low, high, color=look["color"], linewidth=0.8)
            marks = {"color": look["color"], "markersize": 3.5, "label": style.label(name)}
            axes.plot(x, gain, style.MARKERS[order], **marks)
        axes.axhline(0, **style.GUIDE)
        ticks = [style.label(overview.conditions[index][along]) for index in members]
        axes.set_xticks(range(len(members)), ticks)
        axes.set_xlim(-0.5, len(members) - 0.5)
        axes.set(title=style.label(title), xlabel=style.label(along.rpartition(".")[2]))
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    grid[0, 0].set_ylabel("Gain in AUROC")
    figure.legend(handles=grid[0, 0].lines[: len(looks)], loc="outside lower center", ncols=3)
    return figure
