"""A run's predictions.csv and run.json, assembled from its finished folds."""

import platform
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from stm.data.cohort.time_rule import NEVER, date_text
from stm.data.targets.folds import Fold, split_kind
from stm.data.targets.summary import summarise
from stm.data.targets.task import Task
from stm.output import write_csv, write_json
from stm.study.fold_work import Outcome
from stm.study.following import follows
from stm.study.lineup import Entry
from stm.study.run_folder import FORMAT

_LIBRARIES = ("torch", "torch-geometric", "numpy", "pandas", "scikit-learn")


def write_run(
    folder: Path,
    task: Task,
    entries: Sequence[Entry],
    folds: Sequence[Fold],
    outcomes: Sequence[dict[str, Outcome]],
    notes: Sequence[str],
    **more: Any,
) -> None:
    """`outcomes` has an item for each fold, and may have one more for the final fit."""
    settings, tested = task.settings, outcomes[: len(folds)]
    models: dict[str, dict[str, Any]] = {}
    for entry in reversed(entries):
        spec = entry.spec
        facts = [each[spec.name].facts for each in outcomes if spec.name in each]
        models[spec.name] = {
            "family": spec.family,
            "description": spec.description,
            "variant_of": spec.variant_of,
            "configuration": entry.configuration,
            "trials": settings.tuning.trials if spec.search else 0,
            "parameters": [each["parameters"] for each in facts[: len(folds)]],
            "train_seconds": round(sum(each["seconds"] for each in facts), 3),
            "snapshot_passes": sum(each["snapshot_passes"] for each in facts),
        }
    unfitted = sum(not all(each.facts["fitted"] for each in fold.values()) for fold in tested)
    if unfitted:
        notes = [
            *notes,
            f"In {unfitted} of {len(folds)} folds the training rows did not hold both classes, so "
            "models that learn from them gave every target the base rate.",
        ]
    tables = [fold[name].predictions for name in models for fold in tested]
    write_csv(pd.concat(tables), folder / "predictions.csv")
    if curves := [each.curves for fold in outcomes for each in fold.values() if len(each.curves)]:
        write_csv(
            pd.concat(curves).astype({"trial": "Int64", "epoch": "Int64"}), folder / "curves.csv"
        )
    own = task.parts[-1]
    record = {
        "format": FORMAT,
        "model": entries[-1].spec.name,
        "models": models,
        "seed": settings.seed,
        "protocol": settings.protocol,
        "target": asdict(settings.target),
        "description": own.description,
        "daily_levels": follows(task, settings),
        "objective": settings.tuning.objective,
        "targets_fingerprint": own.fingerprint,
        "cohort_fingerprint": task.cohort.fingerprint,
        "versions": {
            "stm": version("stm-hai"),
            "python": platform.python_version(),
            **{name: version(name) for name in (*_LIBRARIES, "optuna")},
        },
        "inputs": task.cohort.origin.checksums,
        "split": split_kind(task),
        "train_share": settings.cv.train_share,
        "folds": [_describe(task, fold) for fold in folds],
        "evaluation": asdict(settings.evaluation),
        "notes": list(notes),
        "cohort": summarise(own),
        "train_seconds": round(sum(model["train_seconds"] for model in models.values()), 3),
        "snapshot_passes": sum(model["snapshot_passes"] for model in models.values()),
        **more,
    }
    in_order = record["split"] in ("time", "external")
    record["prospective"] = in_order and settings.target.results_known == "reported"
    write_json(record, folder / "run.json")


def _describe(task: Task, fold: Fold) -> dict[str, Any]:
    label, timed = task.rows["label"].to_numpy(), fold.start != NEVER
    return {
        "fold": fold.number,
        "start": date_text(fold.start) if timed else None,
        "end": date_text(fold.end - 1) if timed else None,
        "train": len(fold.train),
        "train_positives": int(label[fold.train].sum()),
        "test": len(fold.test),
        "test_positives": int(label[fold.test].sum()),
        "inner": len(fold.inner),
        "ward": fold.ward,
    }
