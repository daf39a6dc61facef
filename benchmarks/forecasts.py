"""Are forecasts calibrated, and no better than the swab schedule where only it tells?"""

import time
from collections.abc import Iterator

import pandas as pd
from joblib import Parallel, delayed
from scipy import stats

from benchmarks.measure import Result
from benchmarks.validity import TWO_FOLDS, predictions
from stm.data.simulation import simulate
from stm.evaluation.scores import score


def run(seed: int, quick: bool) -> Iterator[Result]:
    """A week ahead, against the swab schedule where nothing else tells, and else `logistic`."""
    rivals = ["logistic", "catboost", "transmission", "stm_gnn", "stm_gnn_pretrained"]
    for preset, reference in {"null": "swab_schedule", "hospital": "logistic"}.items():
        seeds = range(seed, seed + (2 if quick else 6))
        started, models = time.perf_counter(), dict.fromkeys([reference, "swab_schedule", *rivals])
        work = (delayed(_forecast)(preset, each, list(models)) for each in seeds)
        found = pd.concat(Parallel(-1)(work), keys=seeds)
        for model, own in found.groupby("model", sort=False):
            gain = own["auroc"].to_numpy() - found.xs(reference, level="model")["auroc"].to_numpy()
            reach = stats.t.ppf(0.975, len(gain) - 1) * stats.sem(gain)
            means = ", ".join(f"{name} {value:.3f}" for name, value in own.mean().items())
            yield Result(
                f"{model}, forecasting in {len(seeds)} `{preset}` hospitals",
                (time.perf_counter() - started) / len(models),
                note=f"{means}; AUROC less {reference}'s {gain.mean():+.3f} +/- {reach:.3f}",
            )


def _forecast(preset: str, seed: int, models: list[str]) -> pd.DataFrame:
    cohort = simulate(preset, seed).cohort
    table = predictions(cohort, *models, seed=seed, target={"horizon_days": 7}, cv=TWO_FOLDS)
    metrics = score(table, 0).metrics.query("stratum == 'all'")
    shown = ["auroc", "log_loss", "calibration_slope", "calibration_intercept"]
    return metrics.set_index(["model", "metric"])["value"].unstack(sort=False)[shown]
