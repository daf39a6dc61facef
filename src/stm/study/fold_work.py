"""The work of one outer fold, and the folder that it is kept in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from stm.arrays import Floats, Ints
from stm.data.cohort.time_rule import date_text
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.evaluation.scores import REFERENCES
from stm.learners.fitted import fit
from stm.output import read_csv, read_json, whole, write_csv, write_json
from stm.study.drift import describe_training
from stm.study.lineup import Entry
from stm.study.model_folder import save_model
from stm.study.predictor import Predictor

_TABLES = ("predictions", "trials", "curves")


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model on one fold."""

    facts: dict[str, Any]
    predictions: pd.DataFrame
    trials: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["model"]))
    curves: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["model"]))


@dataclass(frozen=True, eq=False)
class FoldResult:
    fold: Fold
    outcomes: dict[str, Outcome]
    predictor: Predictor
    references: list[Predictor]


def work_on(
    task: Task, fold: Fold, entries: Sequence[Entry], device: str, borrowed: dict[str, Outcome]
) -> FoldResult:
    """Fit and test each entry that is not `borrowed`."""
    predictors, outcomes = {}, dict(borrowed)
    for entry in entries:
        name = entry.spec.name
        if name in borrowed and entry is not entries[-1]:
            continue
        found = fit(task, fold, entry.spec, device)
        predictors[name] = Predictor.of(task, fold, found)
        with threadpool_limits(1):
            risks = predictors[name].risks(task, fold.test)
        facts = {
            "configuration": entry.configuration,
            "seed": task.settings.seed,
            "parameters": found.params,
            "fitted": found.model.state is not None,
            "seconds": found.seconds,
            "snapshot_passes": found.passes,
        }
        table = prediction_table(task, fold.test, predictors[name], risks, fold.number)
        curves = found.curves.astype({"trial": "Int64", "epoch": "Int64"})
        curves = curves.assign(model=name, fold=_fold_name(fold))[["model", "fold", *curves]]
        outcomes[name] = Outcome(facts, table, found.trials.assign(model=name), curves)
    chosen = replace(predictors[entries[-1].spec.name], training=describe_training(task, fold))
    # The final model travels with its references, to be judged beside them on other cohorts.
    others = [] if len(fold.test) else [name for name in REFERENCES if name != chosen.name]
    return FoldResult(fold, outcomes, chosen, [predictors[name] for name in others])


def prediction_table(
    task: Task, rows: Ints, predictor: Predictor, risks: Floats, fold: int
) -> pd.DataFrame:
    targets = task.rows.iloc[rows].reset_index(drop=True)
    threshold = predictor.calibration.threshold
    columns = {
        "model": predictor.name,
        "seed": task.settings.seed,
        "fold": fold,
        **targets[["target_id", "subject", "subject_id", "ward_id", "room_id"]],
        "time": date_text(targets["day"]),
        **targets[["condition", "cleaning"]],
        "label": targets["label"].astype(int),
        "risk": risks,
        "decision": (risks >= threshold).astype(int),
        "threshold": threshold,
        "group": targets["group"],
        "known_positive": targets["known_positive"].astype(int),
        **targets.filter(["weight"]),
        **targets.filter(regex="^stratum_").astype(int),
    }
    return pd.DataFrame(columns)


def fold_folder(run: Path, fold: Fold) -> Path:
    return run / "folds" / _fold_name(fold)


def _fold_name(fold: Fold) -> str:
    return "final" if fold.number < 0 else str(fold.number)


def write_fold(result: FoldResult, run: Path) -> None:
    outcomes = result.outcomes.values()
    with whole(fold_folder(run, result.fold)) as partial:
        save_model(result.predictor, partial / "model")
        for reference in result.references:
            save_model(reference, partial / "model" / "references" / reference.name)
        for name in _TABLES:
            write_csv(pd.concat(getattr(each, name) for each in outcomes), partial / f"{name}.csv")
        write_json(
            {name: each.facts for name, each in result.outcomes.items()}, partial / "fold.json"
        )


def read_fold(folder: Path) -> dict[str, Outcome]:
    text = ["model", "condition", "cleaning"]
    tables = [read_csv(folder / f"{name}.csv", text) for name in _TABLES]
    return {
        name: Outcome(facts, *(table[table["model"] == name] for table in tables))
        for name, facts in read_json(folder / "fold.json").items()
    }


def borrow(
    task: Task, fold: Fold, entries: Sequence[Entry], sweep: Path | None
) -> dict[str, Outcome]:
    """The references that another job of the sweep has already run on this fold."""
    if sweep is None or not len(fold.test):
        return {}
    wanted = {(entry.configuration, task.settings.seed) for entry in entries}
    for job in sorted(sweep.iterdir()):
        folder = fold_folder(job, fold)
        if not (folder / "fold.json").exists():
            continue
        same = [
            name
            for name, facts in read_json(folder / "fold.json").items()
            if (facts["configuration"], facts["seed"]) in wanted
        ]
        if same:
            return {name: outcome for name, outcome in read_fold(folder).items() if name in same}
    return {}
