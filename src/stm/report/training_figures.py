"""How models learnt: by epoch, by trial, and by the amount of data."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stm.report import style
from stm.report.comparison import Section

_MOST_FOLDS, _MOST_PANELS = 10, 9


def training_figure(section: Section, shown: Sequence[str]) -> Figure | None:
    """A panel for each model that has epochs or several trials, from those `shown` on."""
    panels: dict[str, pd.DataFrame] = {}
    for name in dict.fromkeys([*shown, *section.singles]):
        model = section.models[name]
        if len(panels) < _MOST_PANELS and (curves := model.runs[0].curves) is not None:
            own = curves[(curves["model"] == model.plain) & (curves["fit"] == "inner")]
            own = own[
                own["fold"].isin(own["fold"].unique()[:_MOST_FOLDS]) & (own["fold"] != "final")
            ]
            if own["epoch"].notna().any() or own["trial"].nunique() > 1:
                panels[name] = own
    if not panels:
        return None
    rows = -(-len(panels) // 3)
    figure = Figure(figsize=(style.WIDTH, 0.3 + 2.1 * rows))
    for index, (name, own) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, 3, index)
        _draw_training(axes, own)
        axes.set_title(style.label(name), fontsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.locator_params("y", nbins=4)
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.lines}
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=2)
    return figure


def _draw_training(axes: Axes, curves: pd.DataFrame) -> None:
    by_epoch = curves["epoch"].notna().any()
    validation: dict[str, Any] = {"color": style.BLUE, "linewidth": 0.9, "label": "Validation"}
    training: dict[str, Any] = validation | {
        "color": style.VERMILION,
        "linestyle": "--",
        "label": "Training",
    }
    for _, fold in curves.groupby("fold"):
        if by_epoch:
            chosen = fold[fold["chosen"]]
            axes.plot(chosen["epoch"], chosen["validation_loss"], **validation)
            axes.plot(chosen["epoch"], chosen["training_loss"], **training)
        else:
            axes.step(fold["trial"], fold["validation_loss"].cummin(), where="post", **validation)
    axes.set(xlabel="Epoch" if by_epoch else "Trial", ylabel="Log loss")


def learning_figure(curve: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(style.WIDTH, 3.2))
    curve = curve[curve["stratum"] == "all"]
    looks = style.lines(curve["model"].unique().tolist())
    titles = {"auroc": "AUROC", "log_loss": "Log loss"}
    for axes, (metric, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for (name, look), marker in zip(looks.items(), style.MARKERS, strict=False):
            own = curve[(curve["model"] == name) & (curve["metric"] == metric)]
            size = own["train_targets"].clip(lower=1)
            axes.plot(
                size, own["value"], marker=marker, markersize=3.5, label=style.label(name), **look
            )
            axes.fill_between(
                size, own["ci_low"], own["ci_high"], color=look["color"], alpha=0.08, lw=0
            )
        axes.set(xscale="log", xlabel="Training targets", ylabel=title)
        sizes = sorted(curve["train_targets"].clip(lower=1).unique())
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=3)
    return figure
