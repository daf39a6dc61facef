"""The report's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stm.evaluation.bootstrap import Forecast
from stm.evaluation.metrics import LIST_YIELDS, auroc
from stm.evaluation.scores import holm
from stm.report.comparison import WITHIN, Section
from stm.report.formats import Cell, ReportTable
from stm.report.learning_curve import learning_curve
from stm.report.wording import bounds, metric_name, number, sentence_case, stratum_name

_MAIN = (
    "auroc",
    WITHIN,
    "average_precision",
    "balanced_accuracy",
    "sensitivity",
    "specificity",
    "f1",
)
_MACRO = ("accuracy", "macro_precision", "macro_recall", "macro_f1")
_PROBABILITY = ("brier", "log_loss", "calibration_slope", "calibration_intercept")


def tables(section: Section, featured: Sequence[str]) -> dict[str, ReportTable]:
    """Every table that has rows, by name. Each caption names the protocol."""
    singles = section.singles
    ensembles = [name for name in section.models if name not in singles]
    built = [
        _cohort(section),
        _folds(section),
        _models(section),
        _scores(section, "results", "Test scores", singles, _MAIN, bold=True),
        _scores(section, "decisions", "More test scores", singles, ("precision", "mcc", *_MACRO)),
        _seeds(section),
        _learning_curve(section),
        *_tests(section),
        _ablations(section),
        _scores(section, "ensembles", "Ensembles", ensembles, ("coverage", "auroc", *_MACRO)),
        *_strata(section, featured[:5]),
        _scores(section, "calibration", "Quality of the risks", singles, _PROBABILITY),
        _scores(
            section,
            "screening",
            "Positives per 100 screened from each day's list",
            singles,
            LIST_YIELDS,
        ),
    ]
    return {
        table.name: replace(table, caption=f"{table.caption} ({section.design}).")
        for table in built
        if table.rows
    }


def _cohort(section: Section) -> ReportTable:
    cohort = section.record["cohort"]
    totals = [cohort["targets"], cohort["targets"] - cohort["positives"], cohort["positives"]]
    rows = [["Targets", "", *(f"{total:,}" for total in totals)]]
    rows.append(["Subjects", "with such a target", *(f"{n:,}" for n in cohort["subjects"])])
    previous = ""
    for entry in cohort["characteristics"]:
        if "counts" in entry:
            shares = zip(entry["counts"], entry["among"], strict=True)
            values = [f"{n:,} ({n / total:.0%})" if total else "" for n, total in shares]
        else:
            values = _quartiles(entry["quartiles"])
        rows.append([entry["heading"] * (entry["heading"] != previous), entry["name"], *values])
        previous = entry["heading"]
    return ReportTable(
        "cohort",
        "All labelled targets",
        ["Group", "Characteristic", "All", "Negative", "Positive"],
        [list(map(Cell, row)) for row in rows],
        labels=2,
        note="Targets (share of the column, or of its patients), or median [quartiles]. "
        "Categories of fewer than five patients count as other, and quartiles are rounded.",
    )


def _quartiles(sides: Sequence[Sequence[float] | None]) -> list[str]:
    values = [value for side in sides for value in side or ()]
    largest = max(map(abs, values), default=0)
    whole = largest >= 100 or all(value % 1 == 0 for value in values)
    digits = 0 if whole else 1 if largest >= 10 else 2
    return [
        "{1} [{0}, {2}]".format(*(number(value, digits) for value in side)) if side else ""
        for side in sides
    ]


def _folds(section: Section) -> ReportTable:
    folds = section.record["folds"]
    dates = {"start": "Test from", "end": "Test to"} if folds[0]["start"] else {}
    dates |= {"ward": "Ward held out"} if folds[0].get("ward") else {}
    counts = {
        "train": "Training targets",
        "train_positives": "Training positives",
        "test": "Test targets",
        "test_positives": "Test positives",
    }
    rows = [
        [str(fold["fold"]), *(fold[key] or "" for key in dates), *(f"{fold[k]:,}" for k in counts)]
        for fold in folds
    ]
    header = ["Fold", *dates.values(), *counts.values()]
    for name in filter(None, (section.leader, section.baseline)) if "ward" in dates else ():
        header.append(f"AUROC of {name}")
        for k, row in enumerate(rows):
            row.append(number(_auroc_in_fold(section.scores.aligned.forecasts[name], k)))
    return ReportTable(
        "folds", "Outer folds", header, [list(map(Cell, r)) for r in rows], 1 + len(dates)
    )


def _auroc_in_fold(seeds: Sequence[Forecast], fold: int) -> float:
    each = [(one, one.fold == fold) for one in seeds]
    return float(np.mean([auroc(f.label[own], f.risk[own], f.weight[own]) for f, own in each]))


def _seeds(section: Section) -> ReportTable:
    scores = section.scores.seeds.query("stratum == 'all' and metric == 'auroc'")
    rows = [
        [
            name,
            ", ".join(map(number, own["value"])),
            number(own["value"].mean()),
            number(own["value"].std()),
        ]
        for name, own in scores.groupby("model", sort=False)
        if len(own) > 1
    ]
    header = ["Model", "Under each seed, in order", "Mean", "Standard deviation"]
    return ReportTable("seeds", "AUROC by seed", header, [list(map(Cell, r)) for r in rows], 2)


def _learning_curve(section: Section) -> ReportTable:
    curve = learning_curve(section).query("stratum == 'all' and metric in ('auroc', 'log_loss')")
    rows = [
        [Cell(name), Cell(f"{100 * share:g}%"), Cell(f"{size:,}"), *map(_cell, own.itertuples())]
        for (name, share, size), own in curve.groupby(["model", "train_share", "train_targets"])
    ]
    header = ["Model", "Share of subjects", "Training targets", "AUROC", "Log loss"]
    return ReportTable("learning_curve", "Scores by the amount of training data", header, rows)


def _models(section: Section) -> ReportTable:
    models = [section.models[name] for name in section.singles]
    rows = [[m.name, m.family, m.description, str(m.trials), str(len(m.seeds))] for m in models]
    header = ["Model", "Family", "Description", "Tuning trials", "Seeds"]
    return ReportTable("models", "Models", header, [list(map(Cell, row)) for row in rows], labels=3)


def _cell(row: Any, best: bool = False) -> Cell:
    digits = 1 if row.metric in LIST_YIELDS else 3
    if row.metric == "coverage":
        return Cell(f"{row.value:.1%}")
    return Cell(number(row.value, digits), bounds(row, digits), best)


def _reasons(rows: Sequence[Any]) -> str:
    reasons = dict.fromkeys(row.reason for row in rows if row.reason)
    blank = [reason for reason in reasons if not reason.startswith("no interval")]
    notes = [f"Blank: {'; '.join(blank)}."] if blank else []
    return " ".join(notes + [f"{sentence_case(r)}." for r in reasons if r not in blank])


def _scores(
    section: Section,
    name: str,
    caption: str,
    models: Sequence[str],
    metrics: Sequence[str],
    bold: bool = False,
) -> ReportTable:
    found = [[section.metric(model, metric) for metric in metrics] for model in models]
    best = [np.fmax.reduce([row.value for row in column]) for column in zip(*found, strict=True)]
    rows = [
        [
            Cell(model),
            *(_cell(r, bold and r.value == top) for r, top in zip(own, best, strict=True)),
        ]
        for model, own in zip(models, found, strict=True)
    ]
    note = "The highest in each column is bold, whether or not its lead is significant. " * bold
    note += _reasons([row for own in found for row in own])
    header = ["Model", *map(metric_name, metrics)]
    return ReportTable(name, f"{caption}, with 95% intervals", header, rows, note=note.strip())


def _paired(section: Section, pairs: Sequence[tuple[str, str]]) -> list[list[Cell]]:
    gaps = [section.difference(*pair) for pair in pairs]
    withins = [section.difference(*pair, metric=WITHIN) for pair in pairs]
    adjusted = holm(np.array([gap.p_value for gap in gaps]))
    return [
        [
            Cell(gap.model),
            Cell(gap.reference),
            _cell(section.metric(gap.model)),
            Cell(number(gap.difference), bounds(gap)),
            Cell(number(gap.p_value)),
            Cell(number(p_value)),
            Cell(number(within.difference), bounds(within)),
        ]
        for gap, p_value, within in zip(gaps, adjusted, withins, strict=True)
    ]


def _paired_table(section: Section, name: str, caption: str, pairs: Sequence[tuple]) -> ReportTable:
    header = [
        "Model",
        "Against",
        "AUROC",
        "Paired difference",
        "p",
        "Holm's p",
        "Difference within folds",
    ]
    floor = 2 / (section.resamples + 1)
    note = (
        f"Two-sided bootstrap tests, in which p cannot fall below {floor:.3f}. "
        "Holm's p allows for all the tests in this table."
    )
    return ReportTable(
        name, caption, header, _paired(section, pairs), 2, note * bool(section.resamples)
    )


def _tests(section: Section) -> Iterator[ReportTable]:
    if section.baseline is None:
        return
    pairs = [(name, section.baseline) for name in section.candidates]
    yield _paired_table(section, "against_baseline", "AUROC against the best baseline", pairs)
    best = section.graph_leader or section.leader
    complete = [name for name in section.models if section.scores.aligned.complete(name)]
    pairs = [(best, name) for name in complete if name != best]
    yield _paired_table(section, "significance", f"AUROC of {best} against each model", pairs)


def _ablations(section: Section) -> ReportTable:
    caption = "Ablations and controls against the full model"
    return _paired_table(section, "ablations", caption, section.variants)


def _strata(section: Section, featured: Sequence[str]) -> Iterator[ReportTable]:
    def lead(stratum: str) -> list[Cell]:
        row = section.metric(section.leader, stratum=stratum)
        return [Cell(stratum_name(stratum)), Cell(f"{row.n:,}"), Cell(f"{row.positives:,}")]

    strata = list(section.scores.aligned.strata)
    found = {s: [section.metric(model, WITHIN, s) for model in featured] for s in strata}
    yield ReportTable(
        "strata",
        "AUROC within folds by stratum, with 95% intervals",
        ["Stratum", "Targets", "Positives", *featured],
        [[*lead(stratum), *map(_cell, own)] for stratum, own in found.items()],
        note=_reasons([row for own in found.values() for row in own]),
    )
    metrics = _MAIN[:6]
    found_all = {
        (stratum, model): [section.metric(model, metric, stratum) for metric in metrics]
        for stratum in strata[1:]
        for model in section.singles
    }
    yield ReportTable(
        "strata_all_models",
        "Every model in every stratum, with 95% intervals",
        ["Stratum", "Model", *map(metric_name, metrics)],
        [[Cell(stratum_name(s)), Cell(m), *map(_cell, own)] for (s, m), own in found_all.items()],
        labels=2,
        note=_reasons([row for own in found_all.values() for row in own]),
    )
