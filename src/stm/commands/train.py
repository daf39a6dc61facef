"""`stm train`: nested cross-validation, a final fit and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from stm.commands.experiments import Job, compose, plan
from stm.commands.notes import checked, report_notes
from stm.commands.report import Comparison, report
from stm.commands.sources import SOURCE_KEYS, Data, data_keys, load_cohort
from stm.commands.sweep import Launcher, run_sweep
from stm.data.cohort.checks import Finding
from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.study.nested import Study, identity
from stm.study.run_folder import claim, digest, output_folder
from stm.terminal import Terminal


def train(
    data: Data | None = None,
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
        data: a `Cohort`, a path, or the `data.*` keys; by default, the experiment's.
        model: a packaged name, a config file, a mapping like one, or a class; or a list of them.
        params: the model's parameters to fix instead of tuning.
        settings: as on the command line, with a mapping for each group: `tuning={"trials": 0}`.
            `seed` and `protocol` may be lists.
    """
    cohort = data if isinstance(data, Cohort) else None
    keys = {} if data is None or isinstance(data, Cohort) else data_keys(data)
    source = "mimic3" if cohort and cohort.origin.shifted_dates else keys.get("source")
    choices = {key: settings.pop(key, None) for key in ("protocol", "seed")}
    choices |= {"model": model, "data": source}
    configs = compose(
        experiment,
        {key: value for key, value in choices.items() if value is not None},
        {**settings, "data": keys, "params": dict(params or {})},
    )
    jobs = [replace(job, data={}) if cohort else job for job in plan(configs)]
    return train_jobs(jobs, output_dir or configs[0].get("output_dir"), cohort, progress=progress)


def train_jobs(
    jobs: Sequence[Job],
    output_dir: str | Path | None,
    cohort: Cohort | None = None,
    *,
    sweep: bool = False,
    launcher: Launcher | None = None,
    progress: bool = True,
) -> Comparison:
    """Run the jobs, or finish them, and compare them. Several jobs are always a sweep."""
    cohorts = {digest(job.data): job.data for job in jobs}
    loaded = {key: load_cohort(cohort or data) for key, data in cohorts.items()}
    studied = {_asked(job): job for job in jobs}
    findings = {
        key: checked(loaded[digest(job.data)], job.settings.target, progress)
        for key, job in studied.items()
    }

    sweep = sweep or len(jobs) > 1
    folder = output_folder(output_dir, "sweep" if sweep else "train")
    if output_dir is None:
        Terminal(stderr=True, quiet=not progress).say(f"output_dir={folder}")
    work, identities = [], []
    for job in jobs:
        read = loaded[digest(job.data)], findings[_asked(job)]
        identities.append(identity(read[0], job.settings, job.spec))
        # A launcher stores what it sends, so its jobs read the patients' data for themselves.
        call = partial(_study, job, None if launcher else read, sweep, progress)
        work.append((job.spec.name, call))
    if not sweep:
        return work[0][1](folder)
    together = {f"the jobs' {key}": [each[key] for each in identities] for key in identities[0]}
    with run_sweep(work, together, folder, launcher):
        return report([folder])


def _asked(job: Job) -> str:
    return digest([job.data, asdict(job.settings.target)])


def _study(
    job: Job,
    read: tuple[Cohort, list[Finding]] | None,
    in_sweep: bool,
    progress: bool,
    folder: Path,
) -> Comparison:
    if read is None:
        cohort = load_cohort(job.data)
        read = cohort, checked(cohort, job.settings.target, show=False)
    cohort, findings = read
    task = build_task(cohort, job.settings)
    study, notes = Study(task, job.spec), report_notes(task, findings)
    source = {key: job.data[key] for key in SOURCE_KEYS if key in job.data}
    with claim(folder, identity(cohort, replace(job.settings, device=study.device), job.spec)):
        study.run(folder, notes, source, folder.parent if in_sweep else None, progress)
        return report([folder], page=not in_sweep)
