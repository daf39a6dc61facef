"""`stm train`: nested cross-validation, a final fit and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from stm.commands.experiments import compose
from stm.commands.notes import checked, report_notes
from stm.commands.report import Comparison, compare, show
from stm.commands.sources import READ_OPTIONS, Data, beside, cohort_name, data_choice, load_cohort
from stm.commands.sweep import Launcher, refuse_if_any_failed, run_sweep
from stm.composer import plain
from stm.data.cohort.checks import Finding
from stm.data.cohort.cohort import Cohort
from stm.data.options import listed
from stm.data.targets.build import build_task
from stm.errors import InputError
from stm.keys import Config
from stm.learners.spec import ModelSpec
from stm.memory import release_memory
from stm.report.tracking import Tracker
from stm.settings import Settings, Target, settings_from
from stm.study.nested import Study, identity
from stm.study.pooled import PooledTask
from stm.study.run_folder import claim, digest, output_folder
from stm.terminal import Terminal


@dataclass(frozen=True)
class Job:
    """One study. `data` holds the `data.*` keys, as does each of `train_on`."""

    data: Config | Cohort
    spec: ModelSpec
    settings: Settings
    train_on: Sequence[Config | Cohort] = ()

    @property
    def cohorts(self) -> list[Config | Cohort]:
        """The one that is tested comes last."""
        return [*self.train_on, self.data]


def train(
    data: Data | None = None,
    model: Any = None,
    output_dir: str | Path | None = None,
    *,
    experiment: str | Path | None = None,
    params: Mapping[str, Any] | None = None,
    train_on: Data | Sequence[Data] | None = None,
    mlflow: str | None = None,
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
        train_on: other cohorts, by name, path or data file. The model is trained on those, and
            tested on all of `data`.
        mlflow: a folder or a tracking URI, to log the settings and scores to.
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
    options |= {"mlflow": mlflow and str(mlflow)}
    options = {key: value for key, value in options.items() if value is not None} | settings
    options |= {f"model.{name}": value for name, value in (params or {}).items()}
    if "seed" in options:
        options["sweep"] = {**options.get("sweep", {}), "seed": options.pop("seed")}
    configs = compose("train", options)
    given = {"data": cohort, "train_on": train_on}
    given = {key: value for key, value in given.items() if value is not None}
    configs = [config | given for config in configs]
    if cohort:  # It stands in for each of the cohorts that an experiment sweeps over.
        configs = [each for k, each in enumerate(configs) if each not in configs[:k]]
    return _train(configs, progress=progress)


def run_jobs(configs: Sequence[Config], sweep: bool, launcher: Launcher | None) -> None:
    """For the command line, since the jobs of a sweep are checked and compared together."""
    comparison = _train(configs, sweep, launcher)
    show(comparison)
    refuse_if_any_failed(comparison.output_dir)


def _train(
    configs: Sequence[Config],
    sweep: bool = False,
    launcher: Launcher | None = None,
    progress: bool = True,
) -> Comparison:
    """Run the jobs, or finish them, and compare them. Several jobs are always a sweep."""
    jobs, output_dir, read = _jobs(configs), configs[0]["output_dir"], _Reader(progress)
    tracker = configs[0]["mlflow"] and Tracker(configs[0]["mlflow"])
    identities = [identity(read.cohorts(job), job.settings, job.spec) for job in jobs]
    sweep = sweep or len(jobs) > 1
    folder = output_folder(output_dir, "sweep" if sweep else "train")
    if output_dir is None:
        Terminal(stderr=True, quiet=not progress).say(f"output_dir={folder}")
    # A launcher stores what it sends, so its jobs read the patients' data for themselves.
    work = [
        (job.spec.name, partial(_study, job, None if launcher else read, sweep, progress))
        for job in jobs
    ]
    if sweep:
        together = {f"the jobs' {key}": [each[key] for each in identities] for key in identities[0]}
        with run_sweep(work, together, folder, launcher) as folders:
            comparison = compare([folder])
    else:
        comparison, folders = work[0][1](folder), [folder]
    for run in comparison.runs if tracker else ():
        tracker.log(run)
    trained = {each: job.spec for each, job in zip(folders, jobs, strict=True)}
    return replace(comparison, trained=trained)


def _jobs(configs: Sequence[Config]) -> list[Job]:
    swept, jobs = {_key(config["data"]): config["data"] for config in configs}, []
    for config in configs:
        data, others = config["data"], config["train_on"]
        settings = settings_from({each.name: config[each.name] for each in fields(Settings)})
        train_on = [
            beside(data, each)
            for each in ([others] if isinstance(others, Mapping) else listed(others))
        ]
        if train_on:
            if settings.cv.split not in ("auto", "cohort"):
                raise InputError(
                    f"train_on splits by cohort. Leave out cv.split={settings.cv.split}."
                )
            settings = replace(settings, cv=replace(settings.cv, split="cohort"))
        elif settings.cv.split == "cohort":
            train_on = [other for key, other in swept.items() if key != _key(data)]
        jobs.append(Job(data, config["model"], settings, train_on))
    return jobs


def _key(data: Config | Cohort) -> str:
    return str(id(data)) if isinstance(data, Cohort) else digest(data)


class _Reader:
    """Reads and checks each cohort once, however many jobs take it."""

    def __init__(self, show: bool) -> None:
        self._show = show
        self._cohorts: dict[str, Cohort] = {}
        self._findings: dict[str, list[Finding]] = {}

    def cohorts(self, job: Job) -> list[Cohort]:
        return [self.read(data, job.settings.target)[0] for data in job.cohorts]

    def read(self, data: Config | Cohort, target: Target) -> tuple[Cohort, list[Finding]]:
        if (key := _key(data)) not in self._cohorts:
            self._cohorts[key] = load_cohort(data)
        if (asked := digest([key, asdict(target)])) not in self._findings:
            self._findings[asked] = checked(self._cohorts[key], target, self._show)
        return self._cohorts[key], self._findings[asked]


def _study(
    job: Job, read: _Reader | None, in_sweep: bool, progress: bool, folder: Path
) -> Comparison:
    read = read or _Reader(show=False)
    cohorts = read.cohorts(job)
    tasks = [build_task(cohort, job.settings) for cohort in cohorts]
    task = PooledTask.joining(tasks) if job.train_on else tasks[0]
    release_memory()
    study = Study(task, job.spec)
    notes = report_notes(task, read.read(job.data, job.settings.target)[1])
    *others, source = ({} if isinstance(each, Cohort) else each for each in job.cohorts)
    source = {key: value for key, value in source.items() if key not in READ_OPTIONS}
    *trained_on, name = map(cohort_name, job.cohorts)
    with claim(folder, identity(cohorts, replace(job.settings, device=study.device), job.spec)):
        sweep = folder.parent if in_sweep else None
        study.run(
            folder,
            notes,
            source,
            plain(others),
            sweep,
            progress,
            cohort_name=name,
            trained_on=trained_on,
        )
        del study, task, tasks
        release_memory()
        return compare([folder], page=not in_sweep)
