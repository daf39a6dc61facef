"""`stm train`: nested cross-validation, a final fit and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from stm.commands.experiments import compose
from stm.commands.notes import checked, report_notes
from stm.commands.report import Comparison, compare, show
from stm.commands.sources import READ_OPTIONS, Data, data_choice, load_cohort
from stm.commands.sweep import Launcher, refuse_if_any_failed, run_sweep
from stm.data.cohort.checks import Finding
from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.keys import Config
from stm.learners.spec import ModelSpec
from stm.settings import Settings, settings_from
from stm.study.nested import Study, identity
from stm.study.run_folder import claim, digest, output_folder
from stm.terminal import Terminal


@dataclass(frozen=True)
class Job:
    """One study. `data` holds the `data.*` keys."""

    data: Config
    spec: ModelSpec
    settings: Settings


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
    """Judge a model by nested temporal cross-validation, then fit it on all the data.

    Args:
        data: a `Cohort`, a path, a data config or the `data.*` keys; by default, the experiment's.
        model: a packaged name, or the path of your own YAML file. From Python, also a class, a
            mapping like such a file, or a list of any of these.
        output_dir: give it again to resume a run that was stopped.
        experiment: a bundle of settings, by its packaged name or the path of your own YAML file.
        params: fix a parameter of the model instead of tuning it.
        progress: whether to show progress and findings.
        **settings: as on the command line, with a mapping for each group: `tuning={"trials": 0}`.
            `seed` and `protocol` may be lists, and `sweep` is as in an experiment file.

    Returns:
        The scores beside the references', with the test `predictions` and the final `model`.

    Examples:
        >>> import stm
        >>> quick = {"cv": {"folds": 1}, "evaluation": {"resamples": 20}, "jobs": 1}
        >>> result = stm.train("simulated", "logistic", tuning={"trials": 0}, **quick)
        >>> result.model.name, sorted(set(result.predictions["model"]))
        ('logistic', ['last_result', 'logistic'])
    """
    cohort = data if isinstance(data, Cohort) else None
    if cohort:
        data = "mimic3" if cohort.origin.shifted_dates else {}
    elif data is not None:
        data = data_choice(data)
    options = {"data": data, "model": model, "experiment": experiment, "output_dir": output_dir}
    options = {key: value for key, value in options.items() if value is not None} | settings
    options |= {f"model.{name}": value for name, value in (params or {}).items()}
    if "seed" in options:
        options["sweep"] = {**options.get("sweep", {}), "seed": options.pop("seed")}
    return _train(compose("train", options), cohort=cohort, progress=progress)


def run_jobs(configs: Sequence[Config], sweep: bool, launcher: Launcher | None) -> None:
    """For the command line, since the jobs of a sweep are checked and compared together."""
    comparison = _train(configs, sweep, launcher)
    show(comparison)
    refuse_if_any_failed(comparison.output_dir)


def _train(
    configs: Sequence[Config],
    sweep: bool = False,
    launcher: Launcher | None = None,
    cohort: Cohort | None = None,
    progress: bool = True,
) -> Comparison:
    """Run the jobs, or finish them, and compare them. Several jobs are always a sweep."""
    jobs = []
    for settings in map(dict, configs):
        data, spec, output_dir = map(settings.pop, ("data", "model", "output_dir"))
        jobs.append(Job({} if cohort else data, spec, settings_from(settings)))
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
        return replace(work[0][1](folder), trained={folder: jobs[0].spec})
    together = {f"the jobs' {key}": [each[key] for each in identities] for key in identities[0]}
    with run_sweep(work, together, folder, launcher) as folders:
        trained = {each: job.spec for each, job in zip(folders, jobs, strict=True)}
        return replace(compare([folder]), trained=trained)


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
    source = {key: value for key, value in job.data.items() if key not in READ_OPTIONS}
    with claim(folder, identity(cohort, replace(job.settings, device=study.device), job.spec)):
        study.run(folder, notes, source, folder.parent if in_sweep else None, progress)
        return compare([folder], page=not in_sweep)
