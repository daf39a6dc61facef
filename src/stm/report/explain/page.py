"""explain.html, with its tables and figures as files beside it."""

from pathlib import Path

import pandas as pd

from stm.explain.explanation import Explanation
from stm.output import write_csv, write_text
from stm.report.explain import summary as explain_summary
from stm.report.explain.features import permutation_figure, shap_figure
from stm.report.explain.paths import paths_figure
from stm.report.html import render, write_figures
from stm.report.style import styled, svg
from stm.report.wording import number


def write_explanation(explanation: Explanation, folder: Path) -> None:
    for name, table in _tables(explanation).items():
        write_csv(table, folder / f"{name}.csv")
    images = write_figures(_figures(explanation), folder)
    page = render(
        "explain.html",
        found=explanation.features,
        tracing=explanation.tracing,
        account=explanation.account,
        checks=explanation.checks,
        images=images,
        words=explain_summary,
        number=number,
    )
    write_text(page, folder / "explain.html")


def _tables(explanation: Explanation) -> dict[str, pd.DataFrame]:
    tables = {}
    if found := explanation.features:
        tables["importance"] = found.importance.table.assign(scored_on=found.basis)
        if found.shap:
            tables["shap"] = pd.concat(shap.table for shap in found.shap)
            means = pd.concat(
                {(shap.node_type, shap.scale): shap.importance for shap in found.shap}
            )
            means = means.rename_axis(["node_type", "scale", "feature"])
            tables["shap_importance"] = means.reset_index(name="mean_abs_shap")
    if explanation.account:
        tables["risk"] = explanation.account.table
    if explanation.tracing:
        tables["paths"] = explanation.tracing.table
    return tables


def _figures(explanation: Explanation) -> dict[str, str]:
    figures, found, tracing = {}, explanation.features, explanation.tracing
    with styled():
        if found and len(found.importance.repeats):
            figures["importance"] = permutation_figure(found.importance, found.shown)
            for shap in found.shap:
                figures[f"shap_{shap.node_type}"] = shap_figure(shap, found.shown)
        if tracing and tracing.paths:
            figures["paths"] = paths_figure(tracing.paths)
        return {name: svg(figure) for name, figure in figures.items()}
