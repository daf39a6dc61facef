"""Finding and reading run folders."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
import yaml

from stm.errors import InputError
from stm.evaluation.aligned import OPTIONAL, REQUIRED, STRATUM, check
from stm.output import read_csv, read_json
from stm.study.run_folder import FAILED, FORMAT

_MARKS = ("run.json", FAILED, "folds")
_NEEDED = ("models", "protocol", "targets_fingerprint", "target", "folds", "split", "cohort")


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]  # run.json, and config.yaml as `settings`
    predictions: pd.DataFrame

    @property
    def curves(self) -> pd.DataFrame | None:
        path = self.folder / "curves.csv"
        return read_csv(path, ["model", "fold"]) if path.exists() else None


@dataclass(frozen=True)
class Failure:
    """A job without results. The reason may quote the user's data, so no page shows it."""

    job: str
    reason: str


def is_run(folder: Path) -> bool:
    """Whether a run was started here, finished or not."""
    return any((folder / mark).exists() for mark in _MARKS)


def find_runs(folders: Sequence[Path]) -> tuple[list[Run], list[Failure]]:
    """The finished runs in these run or sweep folders, and the jobs that left none."""
    if not folders:
        raise InputError("No runs were given. Name their folders: runs=[outputs/a,outputs/b]")
    jobs = {job.resolve(): job for folder in folders for job in _jobs(folder)}
    outcomes = [_read(job) for job in jobs.values()]
    runs = [outcome for outcome in outcomes if isinstance(outcome, Run)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if not runs:
        reasons = "\n".join(f"{failure.job}: {failure.reason}" for failure in failures[:5])
        raise InputError(f"There is no finished run to report on.\n{reasons}")
    return runs, failures


def _jobs(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the output_dir of a run or a sweep.")
    if is_run(folder):
        return [folder]
    visible = [job for job in folder.iterdir() if not job.name.startswith(".")]
    jobs = [job for job in visible if is_run(job) or (job / "config.yaml").exists()]
    if not jobs:
        raise InputError(
            f"{folder} has no run.json, nor has any folder directly inside it. "
            "Give the output_dir of a run or a sweep."
        )
    # Sweeps number their jobs, and 10 comes after 9.
    return sorted(jobs, key=lambda job: (job.name.split("_")[0].zfill(9), job.name))


def _read(folder: Path) -> Run | Failure:
    job, path = folder.resolve().name, folder / "run.json"
    if not path.exists():
        note = folder / FAILED
        reason = note.read_text(encoding="utf-8", errors="replace") if note.exists() else ""
        return Failure(job, reason.strip() or "It has not finished.")
    try:
        record = read_json(path)
    except (OSError, ValueError) as error:
        return Failure(job, f"{path} cannot be read: {error}")
    found = record.get("format") if isinstance(record, dict) else None
    if found != FORMAT:
        raise InputError(
            f"{path} has run format {found!r}, and this version of stm reads format {FORMAT}. "
            "Use the version that wrote it, or train again."
        )
    if missing := [key for key in _NEEDED if key not in record]:
        return Failure(job, f"{path} lacks {', '.join(missing)}. Train again.")
    path = folder / "predictions.csv"
    try:
        predictions = read_csv(path, text=["model"])
        check(predictions, str(path))
    except InputError as error:
        return Failure(job, str(error))
    except (OSError, ValueError) as error:
        return Failure(job, f"{path} cannot be read: {error}")
    rows = predictions["model"].value_counts()
    if set(rows.index) != set(record["models"]) or rows.nunique() > 1:
        return Failure(job, f"{path} does not hold every model of run.json on the same targets.")
    strata = (predictions.filter(regex=f"^{STRATUM}") == 1).astype("int8")
    record["settings"] = settings_of(folder / "config.yaml")
    if "cohort_name" not in record:
        given = record["settings"].get("data.path", "None")
        record["cohort_name"] = "cohort" if given == "None" else PurePath(given).name
    return Run(folder, record, predictions.filter([*REQUIRED, *OPTIONAL, "threshold"]).join(strata))


def settings_of(path: Path) -> dict[str, str]:
    """By dotted key. They only label results, so a run that lacks them is still reported."""
    try:
        config = pd.json_normalize(yaml.safe_load(path.read_bytes())).to_dict("records")[0]
    except (OSError, TypeError, NotImplementedError, yaml.YAMLError):
        return {}
    return {
        str(key): str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in config.items()
        if key not in ("seed", "jobs", "device")
    }
