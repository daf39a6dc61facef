"""From simulated tables of MIMIC-IV's full size to a trained GCN and its report."""

import tempfile
from collections.abc import Iterator

from benchmarks.measure import STM, Result, watched
from stm.data.simulation.mimic import FULL_SIZE

# More epochs, trials or folds take longer, and no more memory.
_TRAIN = "train model=gcn_in_ward tuning.trials=0 model.epochs=3 cv.folds=1 jobs=1"


def run(seed: int, quick: bool) -> Iterator[Result]:
    transfers = FULL_SIZE[4] // (100 if quick else 1)
    commands = {
        f"simulate data=mimic4 transfers={transfers}": [f"seed={seed}", "output_dir=tables"],
        _TRAIN: ["data.path=tables", "data.cache=false"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for command, more in commands.items():
            seconds, peak = watched([*STM, *command.split(), *more], folder)
            yield Result(f"`stm {command}`", seconds, peak_gib=peak)
