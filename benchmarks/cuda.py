"""The same training on a GPU, beside the day-batched loop there and ours on one CPU core."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch

from benchmarks.epoch import compare
from benchmarks.measure import Result, timed
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import final_fold
from stm.learners.learner import Trial
from stm.learners.network import NetworkLearner
from stm.models.stm_gnn import STMGNN
from stm.training.repeatable import repeatable


def run(seed: int, quick: bool) -> Iterator[Result]:
    card = torch.cuda.get_device_name()
    for preset in ("paper", "hospital")[: 1 if quick else 2]:
        with repeatable("cuda"):
            result = compare(preset, seed, repeats=1, device="cuda")
        yield replace(result, work=f"{result.work}, {card}")
    for preset, count in [("paper", 50), ("hospital", 1), ("hospital", 8)][: 1 if quick else None]:
        task = build_task(simulate(preset, seed).cohort)
        trials = [Trial({"epochs": 20, "patience": 20}, k) for k in range(count)]
        seconds = {}
        for device in ("cuda", "cpu"):
            learner = NetworkLearner(STMGNN, device)
            data = learner.prepare(task, final_fold(task), {})
            seconds[device] = timed(partial(learner.validate, data, trials))
        work = f"{count} trial(s) x 3 inner folds x 20 epochs, {len(task.rows):,} targets, {card}"
        yield Result(work, seconds["cuda"], "ours on one CPU core", seconds["cpu"])
