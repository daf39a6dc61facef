"""One training epoch of one STM-GNN on one core, in waves and day by day."""

from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.day_batched import BatchedFit
from benchmarks.measure import Result, timed
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.data.targets.folds import Split, final_fold
from stm.learners.learner import Trial
from stm.learners.network import NetworkLearner, replay
from stm.models.stm_gnn import STMGNN


def run(seed: int, quick: bool) -> Iterator[Result]:
    torch.set_num_threads(1)
    yield compare("paper", seed, repeats=2 if quick else 30)
    if not quick:
        yield compare("hospital", seed, repeats=8)


def compare(preset: str, seed: int, repeats: int, device: str = "cpu") -> Result:
    task = build_task(simulate(preset, seed).cohort)
    learner, fold = NetworkLearner(STMGNN, device), final_fold(task)
    data, none = learner.prepare(task, fold, {}), fold.train[:0]
    (trainer,) = learner.trainers(data, [Trial({}, seed)], [Split(fold.train, none)])
    network = trainer.replicas.network
    plain = BatchedFit(data, network, fold.train, none, device)

    graph = task.view(snapshot_graph)
    with torch.no_grad():
        nodes = np.concatenate([span.nodes for span in plain.spans])
        theirs = torch.cat(list(plain.model(plain.spans))).cpu().numpy()[nodes.argsort()]
    ours = replay(network, graph, data.x, fold.train, device)[0]
    gap = np.abs(ours - theirs[graph.node_of_row[fold.train]]).max()
    assert gap < 1e-3, gap

    def finished(work: object) -> None:
        if device != "cpu":
            torch.cuda.synchronize()

    epochs = trainer.epochs()
    return Result(
        f"STM-GNN epoch, {learner.count_snapshots(task, fold.train):,} snapshots",
        timed(lambda: finished(next(epochs)), 3 * repeats),
        "day-batched PyG loop",
        timed(lambda: finished(plain.epoch()), repeats),
        note=f"outputs agree to {gap:.0e}",
    )
