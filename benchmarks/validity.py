"""Do models find nothing where there is nothing, and transmission where it was planted?

These are checks of accuracy; the seconds only say what they cost.
"""

import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Result
from stm.catalogue import names
from stm.data.cohort.cohort import Cohort
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import outer_folds
from stm.evaluation.scores import score
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.fold_work import prediction_table
from stm.study.predictor import fit_predictor

TOLERANCE = 0.03
ONE_FOLD = {"folds": 1, "inner_folds": 2, "test_share": 0.4}
TWO_FOLDS = {"folds": 2, "inner_folds": 2}


def run(seed: int, quick: bool) -> Iterator[Result]:
    yield from null(seed, quick)
    yield from planted(seed, quick)


def null(seed: int, quick: bool) -> Iterator[Result]:
    seeds = range(seed, seed + (2 if quick else 10))
    # A stay pools several swabs, so it takes more wards to have as many targets.
    cohorts = {
        unit: {each: simulate("null", each, wards=wards).cohort for each in seeds}
        for unit, wards in {"swab": 2, "stay": 8}.items()
    }
    for model in ["logistic", "stm_gnn"] if quick else names("model"):
        started = time.perf_counter()
        unit = "stay" if model_spec(model).family == "gnn" else "swab"
        tables = (
            predictions(cohort, model, seed=each, target={"unit": unit}, cv=TWO_FOLDS)
            for each, cohort in cohorts[unit].items()
        )
        values = np.array([_auroc(score(table, 0).metrics, "all")["value"] for table in tables])
        verdict = "within" if abs(values.mean() - 0.5) <= TOLERANCE else "NOT within"
        yield Result(
            f"{model} on {len(values)} null hospitals",
            time.perf_counter() - started,
            note=f"mean AUROC {values.mean():.3f} (standard error "
            f"{values.std(ddof=1) / len(values) ** 0.5:.3f}), {verdict} {TOLERANCE} of 0.5",
        )


def planted(seed: int, quick: bool) -> Iterator[Result]:
    """STM-GNN with one kind of edge against itself without, on never-positive patients."""
    steady_teams = {"only_route": "staff", "staff_continuity": 0.97, "room_sizes": [1]}
    checks: list[tuple[dict[str, Any], dict[str, Any], dict[str, Any]]] = [
        ({"only_route": "roommate"}, {"edges": "real"}, {"edges": "none"}),
        ({"only_route": "roommate"}, {"edges": "real"}, {"edges": "shuffled"}),
        ({"only_route": "staff"}, {"staff": True}, {"staff": False}),
        (steady_teams, {"staff": True}, {"staff": False}),
    ]
    for hospital, graph, control in checks[: 1 if quick else None]:
        started = time.perf_counter()
        cohort = simulate("hospital", seed, wards=2 if quick else 10, **hospital).cohort
        settings = {"seed": seed, "cv": ONE_FOLD, "features": {"neighbours": False}}
        scores = score(
            pd.concat(
                predictions(cohort, "stm_gnn", graph=each, **settings).assign(model=name)
                for name, each in {"with": graph, "without": control}.items()
            )
        )
        stratum = "never_positive_patients"
        own = _auroc(scores.metrics.query("model == 'with'"), stratum)
        gain = _auroc(scores.compare([("with", "without")]), stratum)
        yield Result(
            f"stm_gnn with {graph} against {control} in a hospital with {hospital}",
            time.perf_counter() - started,
            note=f"AUROC {own['value']:.3f}, gain {gain['difference']:+.3f} ({gain['ci_low']:+.3f} "
            f"to {gain['ci_high']:+.3f}); {own['n']} targets, {own['positives']} positive",
        )


def predictions(cohort: Cohort, *models: str, **settings: Any) -> pd.DataFrame:
    """A study's test predictions, without its references, final fit and files."""
    task = build_task(cohort, settings_from({"tuning": {"trials": 0}, **settings}))
    tables = []
    for fold, model in product(outer_folds(task), models):
        predictor = fit_predictor(task, fold, model_spec(model), "cpu")
        risks = predictor.risks(task, fold.test)
        tables.append(prediction_table(task, fold.test, predictor, risks, fold.number))
    return pd.concat(tables, ignore_index=True)


def _auroc(table: pd.DataFrame, stratum: str) -> pd.Series:
    return table[(table["metric"] == "auroc") & (table["stratum"] == stratum)].iloc[0]
