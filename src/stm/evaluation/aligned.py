"""A predictions table, laid out so that every model's answers line up on the same targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stm.errors import InputError
from stm.evaluation.bootstrap import Forecast

STRATUM = "stratum_"
REQUIRED = ("model", "seed", "target_id", "label", "risk", "decision", "group")
OPTIONAL = ("fold", "time", "known_positive", "weight")


@dataclass(frozen=True)
class AlignedPredictions:
    """Targets in a fixed order, and a forecast per model and seed."""

    group: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    strata: dict[str, np.ndarray]
    forecasts: dict[str, list[Forecast]]
    seeds: dict[str, list[int]]

    @property
    def prevalence(self) -> float:
        return float(np.average(self.label, weights=self.weight))

    def answered(self, model: str) -> np.ndarray:
        """Which targets the model answered, as (seeds, targets)."""
        return ~np.isnan([forecast.risk for forecast in self.forecasts[model]])

    def complete(self, model: str) -> bool:
        return bool(self.answered(model).all())


def align(predictions: pd.DataFrame) -> AlignedPredictions:
    check(predictions)
    targets = predictions.drop_duplicates("target_id").sort_values(["group", "target_id"])
    position = pd.Index(targets["target_id"]).get_indexer(predictions["target_id"])
    group = pd.factorize(targets["group"])[0]
    label = targets["label"].to_numpy(dtype=np.int8)
    if (label[position] != predictions["label"].to_numpy()).any():
        raise InputError(
            "The predictions give one target_id two different labels. "
            "Score runs on different targets separately."
        )
    weight = targets["weight"].to_numpy(np.float64) if "weight" in targets else np.ones(len(label))
    strata = {"all": np.ones(len(targets), dtype=bool)}
    for column in targets.columns:
        if column.startswith(STRATUM) and (targets[column] == 1).any():
            strata[column.removeprefix(STRATUM)] = (targets[column] == 1).to_numpy()

    day = pd.factorize(targets["time"])[0] if "time" in targets else np.zeros(len(targets), int)
    known = next(
        (targets[c] == 1 for c in ("known_positive", f"{STRATUM}known_carrier") if c in targets),
        False,
    )
    listed_on = np.where(known, -1, day)
    tested_in = predictions["fold"].to_numpy() if "fold" in predictions else np.zeros(len(position))

    answers = predictions[["risk", "decision"]].to_numpy(dtype=np.float64).T
    forecasts: dict[str, list[Forecast]] = {model: [] for model in predictions["model"].unique()}
    seeds: dict[str, list[int]] = {model: [] for model in forecasts}
    for (model, seed), rows in sorted(predictions.groupby(["model", "seed"]).indices.items()):
        if np.bincount(position[rows]).max() > 1:
            raise InputError(
                f"The predictions hold a target twice for model '{model}' with seed {seed}. "
                "Keep one row per model, seed and target_id."
            )
        risk, decision = lined = np.full((2, len(targets)), np.nan)
        lined[:, position[rows]] = answers[:, rows]
        fold = np.zeros(len(targets), np.int64)
        fold[position[rows]] = pd.factorize(tested_in[rows], use_na_sentinel=False)[0]
        forecasts[model].append(Forecast(group, label, risk, decision, fold, listed_on, weight))
        seeds[model].append(seed)
    return AlignedPredictions(group, label, weight, strata, forecasts, seeds)


def check(predictions: pd.DataFrame, source: str = "The predictions table") -> None:
    """Refuse a table whose scores would mean nothing."""
    missing = [name for name in REQUIRED if name not in predictions]
    if missing:
        raise InputError(f"{source} has no column {', '.join(missing)}. Add it and try again.")
    if predictions.empty:
        raise InputError(f"{source} has no rows, so there is nothing to score.")
    rules = dict.fromkeys(REQUIRED, "a value") | dict.fromkeys(("label", "decision"), "0 or 1")
    rules |= {"weight": "a number above 0"} if "weight" in predictions else {}
    for name, wanted in (rules | {"risk": "a probability from 0 to 1"}).items():
        column = predictions[name]
        if name == "risk":
            valid = pd.to_numeric(column, errors="coerce").between(0, 1)
        elif name == "weight":
            valid = pd.to_numeric(column, errors="coerce").between(0, np.inf, "neither")
        elif name in ("label", "decision"):
            valid = pd.to_numeric(column, errors="coerce").astype(float).isin([0, 1])
        else:
            valid = column.notna()
        if not valid.all():
            row = int(np.argmin(valid.to_numpy()))
            raise InputError(
                f"{source}, row {row + 2} (the header is row 1), column {name}: "
                f"found '{column.iloc[row]}', where {wanted} is needed."
            )
