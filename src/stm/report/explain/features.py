"""Figures of feature attributions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from stm.arrays import Floats
from stm.report.style import BLUE, GREY, GUIDE, VERMILION, WIDTH, label

if TYPE_CHECKING:
    from stm.explain.permutation import Importance
    from stm.explain.shap_values import Shap

_LOW_TO_HIGH = LinearSegmentedColormap.from_list("value", [BLUE, "#9A6FA8", VERMILION])
_SWARM_BINS = 80


def permutation_figure(importance: "Importance", shown: int) -> Figure:
    table = importance.table.head(shown)
    figure, panels = _panels(list(table["feature"]), (1, 1))
    repeats = importance.repeats[importance.repeats["feature"].isin(table["feature"])]
    height = pd.Index(table["feature"]).get_indexer(repeats["feature"])
    titles = {"auroc_drop": "a) Fall in AUROC", "log_loss_rise": "b) Rise in log loss"}
    for axes, (score, title) in zip(panels, titles.items(), strict=True):
        axes.barh(range(len(table)), table[score], 0.65, color=GREY)
        axes.scatter(repeats[score], height, 7, BLUE, linewidths=0, zorder=3)
        axes.axvline(0, **GUIDE)
        axes.use_sticky_edges = False
        axes.set(title=title, xlabel="With the feature shuffled")
    return figure


def shap_figure(shap: "Shap", shown: int) -> Figure:
    """A beeswarm, and the mean absolute values beside it."""
    importance = shap.importance.head(shown)
    figure, (swarm, bars) = _panels(list(importance.index), (2, 1))
    values = shap.values[importance.index].to_numpy()
    edges = np.linspace(values.min(), values.max(), _SWARM_BINS)
    height = np.column_stack([row + _spread(each, edges) for row, each in enumerate(values.T)])
    colour = np.column_stack([_shade(shap.features[name]) for name in importance.index])
    dots = swarm.scatter(
        values.ravel(),
        height.ravel(),
        6,
        colour.ravel(),
        cmap=_LOW_TO_HIGH.with_extremes(bad=GREY),
        vmin=0,
        vmax=1,
        linewidths=0,
        plotnonfinite=True,
        zorder=3,
    )
    swarm.axvline(0, **GUIDE)
    swarm.set(title="a) Effect on each target", xlabel=f"SHAP value ({shap.scale})")
    key = figure.colorbar(dots, ax=swarm, aspect=35, shrink=0.7, pad=0.02)
    key.set_ticks([0, 1], labels=["Low", "High"])
    key.set_label("Feature value", labelpad=-14)
    bars.barh(range(len(importance)), importance, 0.65, color=BLUE)
    bars.set(title="b) Mean effect", xlabel="Mean |SHAP value|")
    return figure


def _panels(features: list[str], widths: tuple[int, int]) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, 0.9 + 0.27 * max(len(features), 3)))
    panels = figure.subplots(1, 2, sharey=True, width_ratios=widths)
    panels[0].set_yticks(range(len(features)), map(_label, features))
    panels[0].set_ylim(len(features) - 0.4, -0.6)
    for axes in panels:
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    return figure, list(panels)


def _label(feature: str) -> str:
    """A name that needs two lines breaks after its table, not in the middle of a word."""
    return label(feature.replace(".", ". ", 1)) if "\n" in label(feature) else label(feature)


def _spread(values: Floats, edges: Floats) -> Floats:
    """Offsets that pile alike values up on either side of their line."""
    rank = pd.Series(values).groupby(np.digitize(values, edges)).cumcount().to_numpy()
    layer = (rank + 1) // 2 * (-1) ** rank
    return 0.4 * layer / max(np.abs(layer).max(), 5)


def _shade(feature: pd.Series) -> Floats:
    """From 0 to 1 over the middle 90% of values, so that no outlier takes all the colour."""
    low, high = feature.quantile([0.05, 0.95])
    if low == high:
        low, high = feature.min(), feature.max()
    shade = (feature - low) / (high - low) if high > low else feature * 0 + 0.5
    return shade.clip(0, 1).to_numpy(float)
