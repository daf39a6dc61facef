"""Nested cross-validation of one model, then its final fit, kept fold by fold."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from stm.data.cohort.cohort import Cohort
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.targets.folds import final_fold, outer_folds, split_kind
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.spec import ModelSpec
from stm.memory import release_memory
from stm.output import whole, write_text
from stm.settings import Settings
from stm.study.fold_work import borrow, fold_folder, read_fold, work_on, write_fold
from stm.study.lineup import data_identity, line_up
from stm.study.run_record import write_run
from stm.study.workers import choose_device, cores, spread

_JOBS_ON_A_GPU = 4


def identity(cohorts: Sequence[Cohort], settings: Settings, spec: ModelSpec) -> dict[str, Any]:
    """All that must be the same for a run to be resumed."""
    return {
        **asdict(replace(settings, jobs=1)),
        "model": spec.to_config(),
        "data": list(map(data_identity, cohorts)),
        "the version of stm": version("stm-hai"),
    }


class Study:
    """Building one checks all that can be checked before anything is written."""

    def __init__(self, task: Task, spec: ModelSpec) -> None:
        _require_both_classes(task.parts[-1])
        self.task, self.spec = task, spec = _with_graph(task, spec), spec
        self.device = choose_device(task.settings.device)
        self.folds = outer_folds(task)
        self.entries = line_up(task, spec)
        self.notes = [*_about_split(task), *_about_edges(task, self.entries[-1].spec)]

    def run(
        self,
        folder: Path,
        notes: Sequence[str] = (),
        source: dict[str, Any] | None = None,
        train_on: Sequence[Any] = (),
        sweep: Path | None = None,
        progress: bool = True,
        **about: Any,
    ) -> None:
        """Work on the folds that `folder` lacks, then assemble its files.

        Args:
            source, train_on: where the cohorts came from, for config.yaml.
            sweep: a folder of other runs, whose references need not be fitted again.
            about: more for run.json.
        """
        task, entries = self.task, self.entries
        data = {**(source or {}), **asdict(task.cohort.options)}
        data |= {key: value for key, value in task.cohort.conventions.items() if not data[key]}
        config = {"data": data, "model": self.spec.to_config(), **asdict(task.settings)}
        config |= {"train_on": list(train_on)} if train_on else {}
        write_text(
            yaml.safe_dump(config, sort_keys=False, allow_unicode=True), folder / "config.yaml"
        )

        everything = [*self.folds, final_fold(task)]
        todo = [fold for fold in everything if not fold_folder(folder, fold).exists()]
        calls = [
            (task, fold, entries, self.device, borrow(task, fold, entries, sweep)) for fold in todo
        ]
        title = entries[-1].spec.name if progress else None
        sizes = [len(fold.train) + 100 for fold in todo]
        for module in ("scipy.optimize", *["optuna"] * (task.settings.tuning.trials > 1)):
            import_module(module)  # Here, and not again in the workers of each job of a sweep.
        jobs = task.settings.jobs
        if jobs == -1 and self.device == "cuda":
            # Each process holds its own share of the card's memory.
            jobs = min(cores(), _JOBS_ON_A_GPU)
        list(spread(partial(_fold_into, folder), calls, sizes, jobs, title))

        with whole(folder / "model") as copy:
            shutil.copytree(fold_folder(folder, everything[-1]) / "model", copy)
        task.forget()
        release_memory()
        outcomes = [read_fold(fold_folder(folder, fold)) for fold in everything]
        write_run(
            folder,
            task,
            entries,
            self.folds,
            outcomes,
            [*notes, *self.notes],
            device=self.device,
            **about,
        )


def _fold_into(folder: Path, *call: Any) -> None:
    write_fold(work_on(*call), folder)


def _about_split(task: Task) -> list[str]:
    split, share = split_kind(task), task.settings.cv.train_share
    notes = [
        f"This split is not prospective: each tested {split} was held out from training, tuning "
        "and calibration, which used the others' whole span. Its own earlier results were inputs, "
        "by the time rule."
    ] * (split in ("ward", "cohort"))
    if share < 1:
        notes.append(
            "cv.train_share limits the targets that a model is fitted to. All earlier results "
            "remain inputs, so a model that learns from its inputs is less affected."
        )
    return notes


def _about_edges(task: Task, spec: ModelSpec) -> list[str]:
    graph = task.built(snapshot_graph)
    if (
        graph is None
        or graph.edges.size
        or task.settings.graph.edges == "none"
        or not spec.learner().uses_graph
    ):
        return []
    return [f"These data give the graph no edges, so {spec.name} is its own control without them."]


def _with_graph(task: Task, spec: ModelSpec) -> Task:
    """The kind of graph is settled here, so that it is saved with the model."""
    learner, graph = spec.learner(), task.settings.graph
    if graph.kind == "auto" and (kind := learner.graph_kind(task, spec.params)) != "snapshots":
        return task.changed(settings=replace(task.settings, graph=replace(graph, kind=kind)))
    return task


def _require_both_classes(task: Task) -> None:
    label = task.rows["label"].dropna()
    if label.empty:
        raise InputError(
            "No target has a result. Check that the results are not all pending, and that the "
            "target.* options, such as a horizon, leave something to predict."
        )
    task.refuse_biased_export()
    if label.all():
        raise InputError("Every target is positive, so there is nothing to tell carriers from.")
    if not label.any():
        raise InputError(
            "No target is positive, so there is nothing to learn. For risks without training, "
            "run: stm predict model=stm_gnn_pretrained data.path=..."
        )
