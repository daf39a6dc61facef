"""Metrics with intervals, and paired differences, from a predictions table."""

from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stm.errors import InputError
from stm.evaluation.aligned import AlignedPredictions, align
from stm.evaluation.bootstrap import KNOTS, Measurer, measure
from stm.evaluation.metrics import LIST_YIELDS, METRICS
from stm.evaluation.resampling import interval, p_value, resample

_THREADS, _BLOCKS_HELD = 2, 64
REFERENCES = ("last_result", "logistic")
_DIFFERENCES = ("model", "reference", "stratum", "metric", "difference", "ci_low", "ci_high")


@dataclass(frozen=True)
class Scores:
    """Each model's values (strata, metrics), and its draws on resamples shared by all models.

    Attributes:
        by_seed: its values under each seed, of which `values` is the mean.
    """

    aligned: AlignedPredictions
    values: dict[str, np.ndarray]
    draws: dict[str, np.ndarray]
    by_seed: dict[str, dict[int, np.ndarray]]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row per model, stratum and metric. `reason` says why a cell is blank."""
        return pd.concat([self._metrics_of(model) for model in self.values], ignore_index=True)

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """A row per model, seed, stratum and metric."""
        tables = {
            (model, seed): self._cells().assign(value=values.ravel())
            for model, seeds in self.by_seed.items()
            for seed, values in seeds.items()
        }
        return pd.concat(tables, names=["model", "seed"]).reset_index([0, 1]).reset_index(drop=True)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each model less each reference baseline."""
        references = [name for name in REFERENCES if name in self.values]
        return self.compare((model, other) for model in self.values for other in references)

    def compare(self, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
        """For each (model, reference), the model's metrics less the reference's.

        A model that left targets unanswered was scored on other rows, so it is not paired.
        """
        complete = {model for model in self.values if self.aligned.complete(model)}
        tables = []
        for model, reference in dict.fromkeys(pairs):
            if model == reference or not {model, reference} <= complete:
                continue
            difference = self.values[model] - self.values[reference]
            draws = self.draws[model] - self.draws[reference]
            table = self._table("difference", difference, draws)
            table["p_value"] = np.where(table["ci_low"].isna(), np.nan, p_value(draws).ravel())
            tables.append(table.assign(model=model, reference=reference))
        if not tables:
            return pd.DataFrame(columns=[*_DIFFERENCES, "p_value"])
        joined = pd.concat(tables).query("metric != 'coverage'")
        return joined[[*_DIFFERENCES, "p_value"]].reset_index(drop=True)

    def _cells(self) -> pd.DataFrame:
        strata = list(self.aligned.strata)
        return pd.DataFrame(
            {"stratum": np.repeat(strata, len(METRICS)), "metric": np.tile(METRICS, len(strata))}
        )

    def _table(self, name: str, values: np.ndarray, draws: np.ndarray) -> pd.DataFrame:
        low, high = (np.where(np.isnan(values), np.nan, end).ravel() for end in interval(draws))
        return self._cells().assign(**{name: values.ravel()}, ci_low=low, ci_high=high)

    def _metrics_of(self, model: str) -> pd.DataFrame:
        table = self._table("value", self.values[model], self.draws[model])
        table.insert(0, "model", model)
        answered = self.aligned.answered(model).mean(axis=0)
        for name, weight in (("n", answered), ("positives", answered * self.aligned.label)):
            counts = [round(weight[member].sum()) for member in self.aligned.strata.values()]
            table[name] = np.repeat(counts, len(METRICS))
        blank = table["value"].isna()
        reasons = {
            "no targets answered": blank & (table["n"] == 0),
            "no positives": blank & (table["positives"] == 0),
            "no negatives": blank & (table["positives"] == table["n"]),
            "no fold holds both classes": blank & (table["metric"] == "auroc_within_folds"),
            "all are known positives, which the list does not rank": blank
            & table["metric"].isin(LIST_YIELDS),
            "the risks are constant, or separate the classes": blank
            & table["metric"].str.startswith("calibration"),
            "the model made only one kind of decision": blank
            & table["metric"].isin(["precision", "macro_precision", "mcc"]),
            "one class only under some seed": blank,
            "no interval: too few subjects, or undefined in many resamples": table["ci_low"].isna()
            & bool(self.draws[model].size),
        }
        table["reason"] = np.select(list(reasons.values()), list(reasons), "")
        seeds = [values.ravel() for values in self.by_seed[model].values()]
        return table.assign(seed_sd=np.std(seeds, axis=0, ddof=1) if len(seeds) > 1 else np.nan)


def score(predictions: pd.DataFrame, resamples: int = 1000, seed: int = 0) -> Scores:
    """Score every model on every stratum, resampling `group`.

    Seeds of one model are not more subjects: its metric is the mean over its seeds, taken within
    each resample.
    """
    if resamples < 0:
        raise InputError(f"resamples is {resamples}. Give 0 (no intervals) or more, such as 1000.")
    aligned = align(predictions)
    groups = aligned.group.max() + 1
    # Strata often coincide, as `all` and `clinical` do where only patients are swabbed.
    distinct = {member.tobytes(): member for member in aligned.strata.values()}
    strata = list(distinct.values())
    same_as = [list(distinct).index(member.tobytes()) for member in aligned.strata.values()]

    as_observed = np.ones((groups, 1))
    observed = {
        model: np.array([measure(each, strata, as_observed, None)[same_as, :, 0] for each in seeds])
        for model, seeds in aligned.forecasts.items()
    }
    values = {model: each.mean(axis=0) for model, each in observed.items()}
    by_seed = {m: dict(zip(aligned.seeds[m], observed[m], strict=True)) for m in observed}
    shape = (len(same_as), len(METRICS), resamples)
    draws = {model: np.full(shape, np.nan, dtype=np.float32) for model in values}
    # Resampling a single subject always gives the same sample back, and so no interval.
    blocks, done = resample(aligned.group, resamples if groups > 1 else 0, seed), 0
    with threadpool_limits(1), ThreadPoolExecutor(_THREADS) as pool:
        while held := list(islice(blocks, _BLOCKS_HELD)):
            span = slice(done, done := done + sum(block.shape[1] for block in held))
            for model, seeds in aligned.forecasts.items():
                drawn = [
                    _drawn(Measurer(each, strata, KNOTS, np.float32), held, pool) for each in seeds
                ]
                draws[model][..., span] = np.mean(drawn, axis=0)[same_as]
    return Scores(aligned, values, draws, by_seed)


def _drawn(measurer: Measurer, blocks: list[np.ndarray], pool: Executor) -> np.ndarray:
    found = pool.map(lambda counts: measurer(counts.astype(np.float32)), blocks)
    return np.concatenate(list(found), axis=-1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment for testing several differences at once. NaN is not a test."""
    order = np.argsort(p_values)
    remaining = (~np.isnan(p_values)).sum() - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * remaining))
    return adjusted
