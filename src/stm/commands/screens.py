"""The models behind a screening list, and what each is a model of."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stm.data.cohort.screens import sought_by
from stm.data.options import listed
from stm.data.parsing.table import quote
from stm.errors import InputError
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.run_folder import FAILED

Run = str | Path | Predictor


def open_screens(run: Run | Sequence[Run] | None, model: Any, device: str) -> list[Predictor]:
    runs: list[Any] = [job for each in listed(run) for job in _jobs(each)]
    predictors = [open_model(each, model, device) for each in runs or [None]]
    names = [screen_name(each, each.training.get("screens", ())) for each in predictors]
    if len(names) > 1 and ("" in names or len(set(names)) < len(names)):
        described = (
            f"{getattr(run, 'name', run)} is for {quote(name) if name else 'an unnamed screen'}"
            for run, name in zip(runs, names, strict=True)
        )
        raise InputError(
            f"One list takes one model for each screen, but {'; '.join(described)}.\n"
            "Give one of them, such as one job of a sweep, or list those that you want: run=[A,B]."
        )
    return predictors


def screen_name(predictor: Predictor, screens: Sequence[str]) -> str:
    """Such as `CPE` for "CPE screen", or `MDR Klebsiella` for a target that is narrowed."""
    target = predictor.settings.target
    sought = sorted(sought_by(screens)) or screens
    organisms = " or ".join(target.organisms or sought)
    return f"{(target.profile or '').upper()} {organisms}".strip()


def _jobs(run: Run) -> list[Run]:
    """A sweep's jobs, or else the run itself."""
    if isinstance(run, Predictor) or (Path(run).expanduser() / "model").exists():
        return [run]
    folder = Path(run).expanduser()
    jobs = sorted(each for each in folder.glob("[0-9]*_*") if each.is_dir())
    for job in jobs:
        if (job / FAILED).exists():
            raise InputError(
                f"The job {job} failed, so a list would lack its screen. Its reason is in {FAILED}."
                "\nTrain it again, or list the other jobs: run=[A,B]."
            )
    return [*jobs] or [run]
