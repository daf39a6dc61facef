"""The pretrained model's accuracy against tuned tabular models, as a Markdown table.

`python -m benchmarks.pretrained [COHORT_FOLDER ...]` scores simulated cohorts, or those in the
folders. All models get the default folds and the same number of trials.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from stm.data import Cohort, read_cohort
from stm.data.simulation import Hospital, random_hospital, simulate
from stm.data.simulation.presets import PRESETS
from stm.data.targets.build import build_task
from stm.data.targets.folds import outer_folds
from stm.evaluation.metrics import auroc, log_loss
from stm.evaluation.scores import score
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.fold_work import prediction_table
from stm.study.predictor import Predictor, fit_predictor

FIRST_SEED = 50_000
"""No cohort from here on was looked at while the model was developed."""
TRIALS = 10
TABULAR = ("logistic", "catboost")
UNIT = PRESETS["unit"]
UNSEEN = ({"sink_share": 0.2}, {"super_spreader_share": 0.1}, {"change_factor": 3})
NEVER_POSITIVE = "never_positive_patients"


def simulated() -> dict[str, list[Hospital]]:
    return {
        "`unit`: 14 beds, 6 months": [UNIT] * 20,
        "`paper`: 14 beds, 6 months": [PRESETS["paper"]] * 20,
        "Random hospitals: 14 beds, 6 months": list(_random_units(20)),
        "`unit` with mechanisms never seen": [UNIT.changed(**each) for each in UNSEEN] * 7,
        "`unit`: 56 beds, 1 year": [UNIT.changed(wards=4, days=365)] * 8,
        "`null`": [PRESETS["null"]] * 5,
    }


def _random_units(count: int) -> Iterator[Hospital]:
    """With enough of both results in the later half to be scored."""
    rng, found = np.random.default_rng(FIRST_SEED), 0
    while found < count:
        drawn = random_hospital(rng)
        rooms = tuple(min(size, 14) for size in drawn.room_sizes)
        hospital = drawn.changed(wards=1, beds_per_ward=14, days=182, room_sizes=rooms)
        labels = build_task(simulate(hospital, FIRST_SEED + found).cohort).rows["label"].dropna()
        later = labels[len(labels) // 2 :]
        if 10 <= later.sum() <= len(later) - 10:
            found += 1
            yield hospital


def predictions(cohort: Cohort) -> pd.DataFrame:
    task = build_task(cohort, settings_from({"tuning": {"trials": TRIALS}}))
    spec, tables = model_spec("stm_gnn_pretrained"), []
    learner = spec.learner()
    for fold in outer_folds(task):
        fits = {name: fit_predictor(task, fold, model_spec(name), "cpu") for name in TABULAR}
        fits["network"] = fit_predictor(task, fold, spec, "cpu")
        fits["blend"] = blend(task, fold, fits["network"], fits["logistic"])
        predictors: dict[str, Predictor] = {name: fit.predictor for name, fit in fits.items()}
        risks = {name: each.risks(task, fold.test) for name, each in predictors.items()}
        risks["unfitted"] = 1 / (
            1 + np.exp(-learner.predict(learner.unfitted({}), task, fold.test))
        )
        tables += [
            prediction_table(task, fold.test, predictors["blend"], risk, fold.number).assign(
                model=name
            )
            for name, risk in risks.items()
        ]
    return pd.concat(tables)


def _scores(hospital: Hospital, seed: int) -> pd.DataFrame:
    def of(rows: pd.DataFrame) -> pd.Series:
        new = rows[rows[f"stratum_{NEVER_POSITIVE}"] == 1]
        return pd.Series(
            {
                "AUROC": auroc(rows["label"], rows["risk"]),
                "AUROC, never positive": auroc(new["label"], new["risk"]),
                "Log loss": log_loss(rows["label"], rows["risk"]),
            }
        )

    return predictions(simulate(hospital, seed).cohort).groupby("model").apply(of)


def _line(
    cohorts: str, metric: str, values: pd.Series, gains: dict[str, tuple[float, float]]
) -> None:
    sign = -1 if metric == "Log loss" else 1
    rival = (sign * values[list(TABULAR)]).idxmax()
    shown = [f"{values[name]:.3f}" for name in (*TABULAR, "unfitted", "network", "blend")]
    low, high = gains[rival]
    gain = f"{values['blend'] - values[rival]:+.3f} ({low:+.3f}, {high:+.3f})"
    print("| " + " | ".join([cohorts, metric, *shown, gain]) + " |", flush=True)


def main(folders: list[str]) -> None:
    print("| Cohorts | Metric | Logistic | CatBoost | Unfitted | Adapted | Blend | Gain (95% CI) |")
    print("| --- " * 8 + "|")
    for name, hospitals in {} if folders else simulated().items():
        scores = Parallel(-1)(
            delayed(_scores)(each, FIRST_SEED + k) for k, each in enumerate(hospitals)
        )
        for metric in scores[0]:
            table = pd.DataFrame([each[metric] for each in scores]).dropna()
            gains = {
                rival: tuple(stats.ttest_rel(table["blend"], table[rival]).confidence_interval())
                for rival in TABULAR
            }
            _line(f"{name} ({len(table)})", metric, table.mean(), gains)
    for folder in folders:
        _real(Path(folder))


def _real(folder: Path) -> None:
    table = predictions(read_cohort(folder))
    scores = score(table)
    differences = scores.compare(("blend", rival) for rival in TABULAR)
    rows = {
        "AUROC": ("auroc", "all"),
        "AUROC, never positive": ("auroc", NEVER_POSITIVE),
        "AUROC, with a stay": ("auroc", "with_stay"),
        "Log loss": ("log_loss", "all"),
    }
    for title, (metric, stratum) in rows.items():
        values, gains = (
            each[(each["metric"] == metric) & (each["stratum"] == stratum)]
            for each in (scores.metrics, differences)
        )
        if len(values) and len(gains):
            intervals = {row.reference: (row.ci_low, row.ci_high) for row in gains.itertuples()}
            _line(folder.name, title, values.set_index("model")["value"], intervals)


if __name__ == "__main__":
    main(sys.argv[1:])
