"""STM-GNN's nested study under the paper's protocol, on one core."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.day_batched import BatchedFit
from benchmarks.measure import Result, timed
from stm.commands.experiments import compose
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import Split, final_fold, outer_folds
from stm.learners.learner import Trial, Validation
from stm.learners.network import NetworkLearner, Trained, Training
from stm.learners.spec import ModelSpec, model_spec
from stm.models.stm_gnn import STMGNN
from stm.settings import Settings, settings_from
from stm.study.predictor import fit_predictor

SAMPLED_FITS = 60
FITS: list[tuple[Training, Trial, Split, int]] = []


class Recording(NetworkLearner):
    """Notes each fit and the epochs that it ran, for their loop to repeat."""

    def __init__(self, device: str) -> None:
        super().__init__(STMGNN, device)

    def validate(self, data: Training, trials: Sequence[Trial]) -> list[Validation]:
        outcomes = super().validate(data, trials)
        size = sum(self.count_snapshots(data.task, split.train) for split in data.fold.inner)
        for trial, outcome in zip(trials, outcomes, strict=True):
            FITS.extend((data, trial, split, outcome.passes // size) for split in data.fold.inner)
        return outcomes

    def fit(self, data: Training, trial: Trial) -> tuple[Trained, int]:
        FITS.append(
            (data, trial, Split(data.fold.train, data.fold.test[:0]), trial.params["epochs"])
        )
        return super().fit(data, trial)


def paper_settings(trials: int) -> Settings:
    options = {"experiment": "stm_gnn_paper", "model": "stm_gnn", "tuning.trials": trials}
    config = compose("train", options)[0]
    return settings_from({name: config[name] for name in vars(Settings())})


def run(seed: int, quick: bool, device: str = "cpu") -> Iterator[Result]:
    torch.set_num_threads(1)
    packaged = model_spec("stm_gnn")
    spec = ModelSpec("stm_gnn", Recording, packaged.params, packaged.search)
    cohort = simulate("paper", seed).cohort
    # Neither side is charged for loading its libraries.
    other = build_task(simulate("paper", seed + 1, days=60).cohort, paper_settings(2))
    fit_predictor(other, final_fold(other), packaged, device)
    with threadpool_limits(1):
        started = time.perf_counter()
        task = build_task(cohort, paper_settings(3 if quick else 100))
        for fold in outer_folds(task):
            fit_predictor(task, fold, spec, device).risks(task, fold.test)
        ours = time.perf_counter() - started

        # All the fits would take their loop ten minutes or more, so it runs a random few in full.
        drawn = np.random.default_rng(seed).permutation(len(FITS))[: 2 if quick else SAMPLED_FITS]
        seconds = 0.0
        for data, trial, split, epochs in (FITS[k] for k in drawn):
            network = STMGNN(data.in_channels, trial.params["hidden_channels"])
            plain = BatchedFit(data, network, split.train, split.validate, device)
            seconds += sum(timed(plain.epoch) for _ in range(epochs))
    work = [
        epochs * Recording(device).count_snapshots(task, np.r_[split.train, split.validate])
        for _, _, split, epochs in FITS
    ]
    yield Result(
        f"STM-GNN's nested study, {len(FITS):,} fits and {sum(fit[3] for fit in FITS):,} epochs",
        ours,
        "day-batched PyG loop",
        seconds * sum(work) / sum(work[k] for k in drawn),
        note=f"theirs scaled up from {len(drawn)} fits; only ours includes features and Optuna",
    )
