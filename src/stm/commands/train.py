"""`stm train`: nested cross-validation, a final fit and the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from stm.commands.experiments import compose
from stm.commands.report import Comparison, report
from stm.commands.sweep import keeping_failure
from stm.data.cohort.checks import find_problems
from stm.data.cohort.cohort import Cohort
from stm.data.tasks.build import build_task
from stm.learners.spec import ModelSpec, model_spec
from stm.settings import Settings, settings_from
from stm.study.nested import Study, identity
from stm.study.run_folder import claim, output_folder, safe_name


def train(
    cohort: Cohort,
    model: Any = None,
    output_dir: str | Path | None = None,
    *,
    experiment: str | Path | None = None,
    params: Mapping[str, Any] | None = None,
    progress: bool = True,
    **settings: Any,
) -> Comparison:
    """Judge a model, or several, beside the references.

    Args:
        model: a packaged name, a config file, a mapping like one, or a class; or a list of them.
        params: the model's parameters to fix instead of tuning.
        settings: as on the command line, with a mapping for each group: `tuning={"trials": 0}`.
            `seed` may be a list. `data="mimic3"` takes that source's default target.
    """
    if cohort.origin.shifted_dates:
        settings.setdefault("data", "mimic3")
    config = compose(experiment, settings)
    swept, default, own = config.pop("sweep", {}), config.pop("model"), config.pop("model_params")
    for key in ("data", "output_dir"):
        config.pop(key, None)
    models = _several(model if model is not None else swept.get("model", default))
    seeds = _several(config.pop("seed", swept.get("seed", 0)))
    jobs = [
        (
            model_spec(
                {**model_spec(each).to_config(), "_target_": model_spec(each).target, **own}
            ).pinned(params or {}),
            settings_from({**config, "seed": seed}),
        )
        for each in models
        for seed in seeds
    ]
    if len(jobs) == 1:
        return report([train_one(cohort, *jobs[0], output_dir, progress=progress)])

    folder = output_folder(output_dir, "sweep")
    described = [identity(cohort, settings, spec) for spec, settings in jobs]
    with claim(folder, {"jobs": described}):
        for number, (spec, chosen) in enumerate(jobs):
            job = folder / f"{number}_{safe_name(spec.name)}"
            with keeping_failure(job):
                train_one(cohort, spec, chosen, job, sweep=folder, progress=progress)
        return report([folder])


def train_one(
    cohort: Cohort,
    spec: ModelSpec,
    settings: Settings,
    output_dir: str | Path | None,
    source: dict[str, Any] | None = None,
    sweep: Path | None = None,
    progress: bool = True,
) -> Path:
    """Run one study, or finish it, and return its folder. A sweep's job also gets its metrics."""
    findings = find_problems(cohort)
    task = build_task(cohort, settings)
    if progress and (sweep is None or not any(sweep.glob("*/run.json"))):
        console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
        for finding in findings:
            console.print(f"Check: {finding.text}", style="yellow")
    notes = [*cohort.origin.notes, *task.notes, *(finding.summary for finding in findings)]
    study = Study(task, spec)
    folder = output_folder(output_dir, "train")
    with claim(folder, identity(cohort, settings, spec)):
        study.run(folder, notes, source, sweep, progress)
        if sweep is not None:
            report([folder], page=False)
    return folder


def _several(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple | range) else [value]
