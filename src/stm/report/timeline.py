"""When targets were sampled, and with what result."""

from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from stm.report.style import GUIDE, VERMILION, WIDTH


def timeline(record: dict[str, Any]) -> Figure:
    """Counts only: a line of one subject's dates and results would identify them."""
    summary = record["cohort"]["timeline"]
    figure = Figure(figsize=(WIDTH, 2.2))
    axes = figure.subplots()
    start, width = date2num(np.datetime64(summary["start"])), summary["period_days"]
    positive = np.array(summary["positive"])
    edges = start + width * np.arange(len(positive) + 1)
    axes.stairs(positive + summary["negative"], edges, fill=True, color="#9CC7E0", label="Negative")
    axes.stairs(positive, edges, fill=True, color=VERMILION, label="Positive")
    axes.set_ylabel("Targets per " + {1: "day", 7: "week"}.get(width, f"{width // 7} weeks"))
    if first_test := record["folds"][0]["start"]:
        day = date2num(np.datetime64(first_test))
        axes.axvline(day, linestyle="--", label="Testing starts", **GUIDE | {"zorder": 3})

    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if record["cohort"]["shifted_dates"]:
        axes.set_xlabel("Shifted date (not the real calendar)")
    figure.legend(loc="outside upper right", ncols=3)
    return figure
