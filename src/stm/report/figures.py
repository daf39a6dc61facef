"""The report's figures. However many models there are, at most six are drawn in colour."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stm.evaluation import curves
from stm.report import style
from stm.report.comparison import WITHIN, Section
from stm.report.learning_curve import learning_curve
from stm.report.style import GUIDE, WIDTH
from stm.report.timeline import timeline
from stm.report.training_figures import learning_figure, training_figure
from stm.report.wording import stratum_name


def featured(section: Section) -> list[str]:
    """The best model, the baselines, any ablated model, each family's best, then the next best."""
    ranked = section.ranked(section.candidates)
    of_family = {section.models[name].family: name for name in reversed(ranked)}
    first = [section.leader, *section.ranked(section.baselines)[:2]]
    rest = [*(base for _, base in section.variants), *of_family.values(), *ranked]
    return list(dict.fromkeys([*first, *rest, *section.singles]))[: style.MOST_FEATURED]


def figures(section: Section) -> dict[str, str]:
    """Each figure that the data allow, as SVG, by name."""
    with style.styled():
        return {name: style.svg(figure) for name, figure in _figures(section)}


def _figures(section: Section) -> Iterator[tuple[str, Figure]]:
    if section.record["cohort"]["timeline"]:
        yield "timeline", timeline(section.record)
    if np.isnan(section.metric(section.leader).value):
        return
    shown = featured(section)
    yield "auroc", _forest(section)
    yield "roc_pr", _discrimination(section, shown, section.singles)
    if section.variants:
        related = list(dict.fromkeys(name for pair in section.variants for name in pair[::-1]))
        yield "ablations", _discrimination(section, related[: style.MOST_FEATURED], related)
    if len(curve := learning_curve(section)):
        yield "learning_curve", learning_figure(curve)
    if figure := training_figure(section, shown):
        yield "training", figure
    yield "strata", _strata(section, shown[:3])
    yield "calibration", _calibration(section, shown)
    yield "decision_screening", _usefulness(section, shown)


def _curve(section: Section, curve: curves.Curve, model: str) -> np.ndarray:
    return curves.over_seeds(curve, section.scores.aligned.forecasts[model])


def _draw(
    axes: Axes, section: Section, curve: curves.Curve, shown: Sequence[str], rest: Sequence[str]
) -> None:
    for order, (name, look) in enumerate(style.lines(shown).items()):
        axes.plot(*_curve(section, curve, name), label=style.label(name), zorder=9 - order, **look)
    for name in (name for name in rest if name not in shown):
        faint: dict[str, Any] = {"color": style.GREY, "linewidth": 0.6, "zorder": 1}
        axes.plot(*_curve(section, curve, name), label="Other models", **faint)


def _pair() -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(WIDTH, 3.8))
    left, right = figure.subplots(1, 2)
    return figure, left, right


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    named = {str(line.get_label()): line for line in axes.lines}
    named = {text: line for text, line in named.items() if not text.startswith("_child")}
    columns = 4 if max(map(len, named)) < 17 else 3 if max(map(len, named)) < 28 else 2
    figure.legend(named.values(), named, loc="outside lower center", ncols=columns)
    return figure


def _discrimination(section: Section, shown: Sequence[str], rest: Sequence[str]) -> Figure:
    figure, left, right = _pair()
    _draw(left, section, curves.roc, shown, rest)
    _draw(right, section, curves.precision_recall, shown, rest)
    left.plot([0, 1], [0, 1], label="Chance", **GUIDE)
    right.axhline(section.scores.aligned.prevalence, **GUIDE)
    unit = {"xlim": (-0.01, 1), "ylim": (0, 1.01)}
    left.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity", **unit)
    right.set(title="Precision-recall", xlabel="Recall (sensitivity)", ylabel="Precision", **unit)
    return _with_legend(figure, left)


def _calibration(section: Section, shown: Sequence[str]) -> Figure:
    """A panel per model: noisy lines on shared axes would hide one another."""
    rows = -(-len(shown) // 3)
    figure = Figure(figsize=(WIDTH, 2.4 * rows))
    points = {name: _curve(section, curves.reliability, name) for name in shown}
    top = min(1.02, 1.1 * max(each.max() for each in points.values()))
    for index, (name, look) in enumerate(style.lines(shown).items()):
        axes = figure.add_subplot(rows, 3, index + 1, xlim=(0, top), ylim=(0, top))
        axes.plot([0, 1], [0, 1], **GUIDE)
        mean_risk, share = points[name]
        axes.plot(mean_risk, share, "o-", color=look["color"], markersize=3.5, clip_on=False)
        axes.set(xlabel="Mean predicted risk", ylabel="" if index % 3 else "Share positive")
        axes.set_title(style.label(name), fontsize=8)
        axes.locator_params(nbins=4)
    return figure


def _usefulness(section: Section, shown: Sequence[str]) -> Figure:
    figure, left, right = _pair()
    aligned = section.scores.aligned
    prevalence = aligned.prevalence
    _draw(left, section, curves.net_benefit, shown, ())
    everyone = curves.net_benefit(aligned.label, np.ones(len(aligned.label)), aligned.weight)
    left.plot(*everyone, label="Everyone", color=style.GREY, linewidth=2.2, zorder=1)
    left.axhline(0, label="No one (left), at random (right)", **GUIDE)
    left.set(title="Decision curves", xlabel="Risk at which one would act", ylabel="Net benefit")
    left.set(xlim=(0, np.clip(6 * prevalence, 0.2, 0.9)), ylim=np.array([-0.15, 1.05]) * prevalence)
    for name, look in style.lines(shown).items():
        right.plot(*curves.screening(section.scores.aligned.forecasts[name]), **look)
    right.plot([0, 1], [0, 1], **GUIDE)
    right.set(title="Screening yield", xlim=(0, 1), ylim=(0, 1.01))
    right.set(xlabel="Share of each day's list screened", ylabel="Share of its positives found")
    return _with_legend(figure, left)


def _whiskers(axes: Axes, rows: Sequence[Any], field: str, places: np.ndarray, **look: Any) -> None:
    ends = [(row.ci_low, row.ci_high, np.nan) for row in rows]
    axes.plot(np.ravel(ends), np.repeat(places, 3), color=look["color"], linewidth=1)
    values = [getattr(row, field) for row in rows]
    axes.plot(values, places, linestyle="", markersize=3.8, **look)
    # A bare dot would look like the surest estimate of all.
    unsure = np.where([np.isnan(row.ci_low) for row in rows], values, np.nan)
    axes.plot(unsure, places, look["marker"], markersize=3.8, color=look["color"], mfc="white")


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [style.label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _forest(section: Section) -> Figure:
    names, baseline = section.singles, section.baseline
    figure = Figure(figsize=(WIDTH, 0.8 + 0.22 * len(names)))
    axes = figure.subplots(1, 2 if baseline else 1, sharey=True, squeeze=False)[0]
    rows = [section.metric(name) for name in names]
    _whiskers(axes[0], rows, "value", np.arange(len(names)), color=style.BLUE, marker="o")
    axes[0].axvline(0.5, **GUIDE)
    axes[0].set_xlabel("AUROC")
    _name_rows(axes[0], names)
    if baseline:
        others = [name for name in names if name not in section.baselines]
        gaps = [section.difference(name, baseline) for name in others]
        places = np.array([names.index(name) for name in others])
        _whiskers(axes[1], gaps, "difference", places, color=style.VERMILION, marker="s")
        axes[1].axvline(0, **GUIDE)
        axes[1].set_xlabel(style.label(f"Difference from {baseline}"))
        axes[1].tick_params(axis="y", length=0)
    for panel in axes:
        panel.locator_params(axis="x", nbins=5)
        panel.grid(axis="y", color="#ECEEF0", linewidth=0.6)
    return figure


def _strata(section: Section, shown: Sequence[str]) -> Figure:
    found = [section.metric(section.leader, WITHIN, s) for s in section.scores.aligned.strata]
    strata = [row.stratum for row in found if not np.isnan(row.value)]
    figure = Figure(figsize=(WIDTH, 0.9 + 0.34 * len(strata)))
    axes = figure.subplots()
    for index, (name, look) in enumerate(style.lines(shown).items()):
        rows = [section.metric(name, WITHIN, stratum) for stratum in strata]
        places = np.arange(len(strata)) + 0.22 * (index - (len(shown) - 1) / 2)
        marks = {"color": look["color"], "marker": style.MARKERS[index], "label": style.label(name)}
        _whiskers(axes, rows, "value", places, **marks)
    axes.axvline(0.5, **GUIDE)
    axes.set_xlabel("AUROC within folds")
    _name_rows(axes, [stratum_name(stratum) for stratum in strata])
    return _with_legend(figure, axes)
