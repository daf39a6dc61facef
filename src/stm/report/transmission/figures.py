"""The epidemic curves, the routes, and the fit to the weekly positives."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from stm.report import style
from stm.report.transmission.summary import shareable
from stm.transmission.estimates import TransmissionFit

MOST_WARDS, _MOST_BARS = 12, 80
_ORIGINS = {
    "acquired": ("Acquired here", style.VERMILION),
    "imported": ("Imported", style.BLUE),
    "false_positive": ("False positive", style.GREY),
}
_ALERT = "#FBE3B4"
_ROUTES = {"roommate": "Room-mates", "bed": "Beds", "room": "Rooms"}


def weeks_per_bar(fit: TransmissionFit) -> int:
    return int(np.ptp(fit.curves["week"].to_numpy()) // np.timedelta64(7 * _MOST_BARS, "D")) + 1


def figures(fit: TransmissionFit) -> dict[str, str]:
    with style.styled():
        drawn = {"curves": _curves(fit), "routes": _routes(fit), "weeks": _weeks(fit)}
        return {name: style.svg(figure) for name, figure in drawn.items()}


def _curves(fit: TransmissionFit) -> Figure:
    """Wards with a current alert come first, and then those with most cases."""
    curves, alerts = shareable(fit, fit.curves), shareable(fit, fit.alerts)
    blank = "Ward not recorded" if curves["ward_id"].notna().any() else "All patients"
    curves, alerts = (table.fillna({"ward_id": blank}) for table in (curves, alerts))
    sizes = curves.groupby("ward_id")["cases"].sum().sort_values(ascending=False, kind="stable")
    current = alerts["ward_id"][alerts["ended"].isna() & alerts["ward_id"].isin(sizes.index)]
    wards = list(dict.fromkeys([*current, *sizes.index]))
    if len(wards) > MOST_WARDS:
        wards[MOST_WARDS - 1 :] = [f"{len(wards) - MOST_WARDS + 1} other wards"]
        curves["ward_id"] = curves["ward_id"].where(curves["ward_id"].isin(wards), wards[-1])
    step, first = pd.Timedelta(weeks=weeks_per_bar(fit)), curves["week"].min()
    edges = pd.date_range(first, curves["week"].max() + step, freq=step)
    curves["bar"] = (curves.pop("week") - first) // step

    columns = 1 if len(wards) <= 2 else 2
    rows = -(-len(wards) // columns)
    figure = Figure((style.WIDTH, 0.9 + 1.35 * rows))
    grid = figure.subplots(rows, columns, squeeze=False)
    tallest = curves.groupby(["ward_id", "bar"])[["cases", "expected"]].sum().max(axis=1)
    usual = tallest.drop(wards[-1:] if wards[-1] not in sizes.index else []).max()
    for axes, ward in zip(grid.flat, wards, strict=False):
        bars = curves[curves["ward_id"] == ward].groupby("bar").sum(numeric_only=True)
        bars, base = bars.reindex(range(len(edges) - 1), fill_value=0), np.zeros(len(edges) - 1)
        for origin, (name, colour) in _ORIGINS.items():
            top = base + bars[origin].to_numpy()
            axes.stairs(top, edges, baseline=base, fill=True, color=colour, label=name, linewidth=0)
            base = top
        look = {"color": "black", "linewidth": 0.9, "label": "Expected"}
        axes.stairs(bars["expected"], edges, baseline=None, **look)
        for alert in alerts[alerts["ward_id"] == ward].itertuples():
            end = max(edges[-1], alert.raised) if pd.isna(alert.ended) else alert.ended
            axes.axvspan(alert.raised, end, color=_ALERT, zorder=0)
        axes.set(title=style.label(ward), ylim=(0, 1.05 * max(usual, tallest[ward].max(), 1)))
        _dated(axes)
    for axes in grid.flat[len(wards) :]:
        axes.remove()
    figure.supylabel("Patients first found positive", fontsize=8)
    handles = [*grid[0, 0].get_legend_handles_labels()[0], Patch(color=_ALERT, label="Alert")]
    figure.legend(handles=handles, loc="outside lower center", ncols=5)
    return figure


def _routes(fit: TransmissionFit) -> Figure:
    routes = fit.routes[::-1]
    figure = Figure((style.WIDTH, 0.7 + 0.28 * len(routes)))
    axes, names = figure.subplots(), [_ROUTES.get(name, name.title()) for name in routes["route"]]
    axes.hlines(names, routes["ci_low"], routes["ci_high"], color=style.BLUE, clip_on=False)
    axes.plot(routes["share"], names, "o", color=style.BLUE, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(-0.6, len(routes) - 0.4), xlabel="Share of acquisitions")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _weeks(fit: TransmissionFit) -> Figure:
    weeks, figure = fit.weeks, Figure((style.WIDTH, 2.3))
    axes, width = figure.subplots(), float(np.clip(300 / len(weeks), 0.5, 5))
    band: dict[str, Any] = {
        "color": style.GREY,
        "linewidth": width,
        "label": "95% interval of the model",
    }
    axes.vlines(weeks["week"], weeks["ci_low"], weeks["ci_high"], **band)
    look: dict[str, Any] = {"markersize": min(width + 1, 3), "color": "black", "label": "Observed"}
    axes.plot(weeks["week"], weeks["positives"], "o", clip_on=False, **look)
    axes.set(ylabel="Positive swabs in the week", ylim=(0, None))
    _dated(axes)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def _dated(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set(
        major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False)
    )
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
