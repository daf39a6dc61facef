"""The default model beside its rivals: the table of docs/accuracy.md.

`python -m benchmarks.accuracy NAME ...` scores simulated cohorts (unit, paper, unseen), open ones,
or those in folders. All models get the default folds and the same number of trials.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

import stm
from benchmarks.first_release import first_release
from benchmarks.true_rates import true_priors
from stm.data import build_task, open_cohort, read_cohort
from stm.data.features import Queries
from stm.data.simulation import Hospital, simulate
from stm.data.simulation.presets import PRESETS
from stm.data.sources.open_cohorts.published import COHORTS
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc, log_loss
from stm.evaluation.scores import score
from stm.learners.pretrained import INPUTS
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.fold_work import prediction_table
from stm.study.predictor import fit_predictor
from stm.transmission.beliefs import believe
from stm.transmission.chains import Chains

FIRST_SEED = 50_000
"""No cohort from here on was looked at while the model was developed."""
TRIALS = 10
MODELS = {
    "Logistic": "logistic",
    "CatBoost": "catboost",
    "Logistic+": {"defaults": ["logistic"], "features": [*INPUTS, "own_columns"]},
    "CatBoost+": {"defaults": ["catboost"], "features": [*INPUTS, "own_columns"]},
    "Transmission": "transmission",
    "Default": "stm_gnn_pretrained",
}
COLUMNS = [*MODELS, "0.1.0", "True rates"]
RIVALS = ("0.1.0", "Logistic")
METRICS = {
    "AUROC": ("auroc", "all"),
    "Never positive": ("auroc", "never_positive_patients"),
    "Log loss": ("log_loss", "all"),
}
UNIT = PRESETS["unit"]
UNSEEN = (
    {"sink_share": 0.2},
    {"super_spreader_share": 0.1},
    {"change_factor": 3},
    {"outbreak_rate": 0.04, "outbreak_start": 120},
)
SIMULATED = {
    "unit": ([UNIT] * 20, list(MODELS)),
    "paper": ([PRESETS["paper"]] * 20, list(MODELS)),
    "unseen": (
        [UNIT.changed(**each) for each in UNSEEN] * 4,
        ["Logistic", "Transmission", "Default"],
    ),
}
"""Hospitals, and the models to fit. Tuning CatBoost is most of the cost."""


def predictions(
    folder: Path, release: dict[str, str], models: list[str], hospital: Hospital | None = None
) -> pd.DataFrame:
    task = build_task(read_cohort(folder), settings_from({"tuning": {"trials": TRIALS}}))
    given = {"0.1.0": _released(folder, release).reindex(task.rows["target_id"]).to_numpy()}
    if hospital in PRESETS.values():
        beliefs = believe(
            Chains(task.record), Queries(task.record, task.rows), true_priors(hospital)
        )
        given["True rates"] = beliefs.answers["positive"].to_numpy(np.float64)
    tables = []
    for fold in outer_folds(task):
        fits = {name: fit_predictor(task, fold, model_spec(MODELS[name])) for name in models}
        risks = {name: each.risks(task, fold.test) for name, each in fits.items()}
        for name, risk in (risks | {name: risk[fold.test] for name, risk in given.items()}).items():
            assert not np.isnan(risk).any(), f"{name} was tested on other targets"
            table = prediction_table(task, fold.test, fits["Default"], risk, fold.number)
            tables.append(table.assign(model=name))
    return pd.concat(tables)


def _released(folder: Path, release: dict[str, str]) -> pd.Series:
    """The risks of the first release's default, from its own code."""
    with TemporaryDirectory() as run:
        options = [f"tuning.trials={TRIALS}", "jobs=1", "evaluation.resamples=1"]
        subprocess.run(
            [
                sys.executable,
                "-m",
                "stm",
                "train",
                f"data.path={folder}",
                f"output_dir={run}",
                *options,
            ],
            env=release,
            check=True,
            capture_output=True,
        )
        table = stm.read_csv(Path(run) / "predictions.csv")
    return table[table["model"] == "stm_gnn_pretrained"].set_index("target_id")["risk"]


def _simulated(
    hospital: Hospital, seed: int, release: dict[str, str], models: list[str]
) -> pd.DataFrame:
    return _of_tables(simulate(hospital, seed).tables, release, models, hospital)


def _real(name: str, release: dict[str, str]) -> pd.DataFrame:
    if name not in COHORTS:
        return predictions(Path(name).resolve(), release, list(MODELS))
    tables = open_cohort(name).tables()
    tables["swabs"]["result"] = tables["swabs"]["result"].map({1: "positive", 0: "negative"})
    filled = {name: table.dropna(axis=1, how="all") for name, table in tables.items() if len(table)}
    return _of_tables(filled, release, list(MODELS))


def _of_tables(tables: dict[str, pd.DataFrame], *more: Any) -> pd.DataFrame:
    """As files, which the first release can read too."""
    with TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(Path(folder) / f"{name}.csv", index=False)
        return predictions(Path(folder), *more)


def _scores(rows: pd.DataFrame) -> pd.Series:
    new = rows[rows["stratum_never_positive_patients"] == 1]
    values = [auroc(each["label"], each["risk"]) for each in (rows, new)]
    return pd.Series([*values, log_loss(rows["label"], rows["risk"])], list(METRICS))


def _line(
    cohorts: str, metric: str, values: pd.Series, intervals: list[tuple[float, float]]
) -> None:
    shown = [f"{values[name]:.3f}" if name in values else "" for name in COLUMNS]
    gains = [
        f"{values['Default'] - values[rival]:+.3f} ({low:+.3f}, {high:+.3f})".replace("-", "\u2212")
        for rival, (low, high) in zip(RIVALS, intervals, strict=True)
    ]
    print("| " + " | ".join([cohorts, metric, *shown, *gains]) + " |", flush=True)


def _means(name: str, tables: list[pd.DataFrame]) -> None:
    scores = [table.groupby("model").apply(_scores) for table in tables]
    for metric in METRICS:
        table = pd.DataFrame([each[metric] for each in scores]).dropna()
        tests = [stats.ttest_rel(table["Default"], table[rival]) for rival in RIVALS]
        intervals = [tuple(test.confidence_interval()) for test in tests]
        _line(f"{name} ({len(table)})", metric, table.mean(), intervals)


def _one(name: str, table: pd.DataFrame) -> None:
    scores = score(table)
    differences = scores.compare(("Default", rival) for rival in RIVALS)
    for title, (metric, stratum) in METRICS.items():
        values, gains = (
            each[(each["metric"] == metric) & (each["stratum"] == stratum)]
            for each in (scores.metrics, differences)
        )
        if len(gains):
            intervals = [(row.ci_low, row.ci_high) for row in gains.itertuples()]
            _line(name, title, values.set_index("model")["value"], intervals)


def main(names: list[str], release: dict[str, str]) -> None:
    header = ["Cohorts", "Metric", *COLUMNS, *(f"Default less {rival}" for rival in RIVALS)]
    print("| " + " | ".join(header) + " |\n| --- | --- " + "| --: " * (len(header) - 2) + "|")
    for name in filter(SIMULATED.__contains__, names):
        hospitals, models = SIMULATED[name]
        seeded = enumerate(hospitals, FIRST_SEED)
        _means(
            f"`{name}`",
            Parallel(-1)(delayed(_simulated)(each, seed, release, models) for seed, each in seeded),
        )
    if folders := [name for name in names if name not in SIMULATED]:
        tables = Parallel(-1)(delayed(_real)(each, release) for each in folders)
        _means("Real cohorts", tables)
        for folder, table in zip(folders, tables, strict=True):
            _one(Path(folder).name, table)


if __name__ == "__main__":
    with first_release() as environment:
        main(sys.argv[1:] or list(SIMULATED), environment)
