"""The commands beside those of release 0.1.0, on the same files and with the same options."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import LARGE, SMALL, simulated
from benchmarks.first_release import first_release
from benchmarks.measure import STM, Result, watched
from stm import read_csv

_TRAIN, _EXPLAIN = "train data.path=../ward output_dir=run", "explain run=run data.path=../ward"
_COMMANDS = {
    SMALL: [_TRAIN, _EXPLAIN],
    LARGE: [
        _TRAIN,
        "predict run=run data.path=../ward",
        "evaluate run=run data.path=../other",
        # With 20 trials, either side would take hours.
        "train model=stm_gnn tuning.trials=0 data.path=../ward output_dir=network",
    ],
}


def run(seed: int, quick: bool) -> Iterator[Result]:
    for size, commands in list(_COMMANDS.items())[: 1 if quick else None]:
        with tempfile.TemporaryDirectory() as temporary, first_release() as release:
            old, new = (Path(temporary, side) for side in ("old", "new"))
            simulated(Path(temporary), size, seed)
            for side in (old, new):
                side.mkdir()
            # The first run after installing also compiles.
            watched([*STM, "train", "data=simulated", "tuning.trials=0", "cv.folds=1"], new)
            for command in commands:
                seconds, peak = watched([*STM, *command.split()], new)
                theirs, their_peak = watched([*STM, *command.split()], old, release)
                shown = " ".join(word for word in command.split() if "path" not in word)
                note = f"theirs {their_peak:.2f} GiB"
                if trained := command.partition("output_dir=")[2]:
                    note += f"; {_scores(new / trained)} against {_scores(old / trained)}"
                yield Result(f"`stm {shown}`, {size}", seconds, "0.1.0", theirs, peak, note)


def _scores(run: Path) -> str:
    record = json.loads((run / "run.json").read_text())
    metrics = read_csv(run / "metrics.csv").set_index(["model", "stratum", "metric"])["value"]
    auroc, loss = (metrics[record["model"], "all", name] for name in ("auroc", "log_loss"))
    passes = f", {record['snapshot_passes']:,} snapshot passes" * bool(record["snapshot_passes"])
    return f"AUROC {auroc:.3f}, log loss {loss:.3f}{passes}"
