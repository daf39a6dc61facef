"""When targets were sampled, and with what result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from stm.report.style import BLUE, GREY, GUIDE, VERMILION, WIDTH


def timeline(record: dict[str, Any]) -> Figure:
    """Targets per period, above a line per subject where the cohort is small enough to draw."""
    summary = record["cohort"]["timeline"]
    kinds = [kind for kind in ("patient", "bed", "room") if kind in summary["subjects"]]
    heights = [1.2, *(np.clip(0.075 * len(summary["subjects"][k]), 0.6, 3.2) for k in kinds)]
    figure = Figure(figsize=(WIDTH, sum(heights) + 0.8))
    axes = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]

    start, width = date2num(np.datetime64(summary["start"])), summary["period_days"]
    positive = np.array(summary["positive"])
    edges = start + width * np.arange(len(positive) + 1)
    total = positive + summary["negative"]
    axes[0].stairs(total, edges, fill=True, color="#9CC7E0", label="Negative")
    axes[0].stairs(positive, edges, fill=True, color=VERMILION, label="Positive")
    axes[0].set_ylabel("Targets per\n" + {1: "day", 7: "week"}.get(width, f"{width // 7} weeks"))
    for panel, kind in zip(axes[1:], kinds, strict=True):
        _subjects(panel, summary["subjects"][kind], start)
        panel.set_ylabel(f"{kind.title()}s\n({len(summary['subjects'][kind])})")
    if first_test := record["folds"][0]["start"]:
        for panel in axes:
            day = date2num(np.datetime64(first_test))
            panel.axvline(day, linestyle="--", label="Testing starts", **GUIDE | {"zorder": 3})

    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes[-1].xaxis.set_major_locator(locator)
    axes[-1].xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if record["cohort"]["shifted_dates"]:
        axes[-1].set_xlabel("Shifted date (not the real calendar)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    figure.align_ylabels()
    return figure


def _subjects(axes: Axes, subjects: list[str], start: float) -> None:
    """Each subject is a string of days with results, such as `3- 10+`."""
    line, day, positive = np.array(
        [
            (index, int(event[:-1]), event[-1] == "+")
            for index, events in enumerate(subjects)
            for event in events.split()
        ]
    ).T
    day = day + start
    spans = [(day[line == i].min(), day[line == i].max(), np.nan) for i in range(len(subjects))]
    axes.plot(np.ravel(spans), np.repeat(np.arange(len(subjects)), 3), color=GREY, linewidth=0.4)
    size = 3.4 if len(subjects) <= 60 else 1.9
    for result, (edge, face) in enumerate([(BLUE, "white"), (VERMILION, VERMILION)]):
        chosen = positive == result
        axes.plot(day[chosen], line[chosen], "o", ms=size, mew=0.5, mec=edge, mfc=face)
    margin = max(0.8, 0.02 * len(subjects))
    axes.set(yticks=[], ylim=(len(subjects) - 1 + margin, -margin))
