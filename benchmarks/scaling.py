"""Ten times the wards, or the days, for the same number of fits and epochs."""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks.measure import Result, watched

STM = [sys.executable, "-m", "stm"]
_FIXED = ["model=stm_gnn", "tuning.trials=0", "model.epochs=10", "jobs=1", "device=cpu"]


def run(seed: int, quick: bool) -> Iterator[Result]:
    wards, days = (1, 40) if quick else (4, 365)

    def train(wards: int, days: int) -> tuple[float, float]:
        hospital = [f"data.simulation.wards={wards}", f"data.simulation.days={days}"]
        data = ["data=simulated", "data.preset=hospital", f"data.seed={seed}", *hospital]
        with tempfile.TemporaryDirectory() as folder:
            return watched([*STM, "train", *data, *_FIXED], folder)

    seconds, memory = train(wards, days)
    yield Result(
        f"`stm train`, {25 * wards} beds, {days} days, 10 epochs", seconds, peak_gib=memory
    )
    for what, size in (("wards", (10 * wards, days)), ("days", (wards, 10 * days))):
        more_seconds, more_memory = train(*size)
        note = f"{more_seconds / seconds:.1f}x the time, {more_memory / memory:.1f}x the memory"
        yield Result(
            f"The same with ten times the {what}", more_seconds, peak_gib=more_memory, note=note
        )
