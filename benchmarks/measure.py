"""What every benchmark reports, and how it is timed."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

STM = [sys.executable, "-m", "stm"]


@dataclass(frozen=True)
class Result:
    work: str
    seconds: float
    against: str = ""
    their_seconds: float | None = None
    peak_gib: float | None = None
    note: str = ""


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The best wall time, in seconds, of `repeats` calls."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


def watched(
    command: Sequence[str], folder: str | Path, environment: dict[str, str] | None = None
) -> tuple[float, float]:
    """A program's wall time, and the peak of its and its workers' memory together, in GiB.

    Memory is the proportional set size, which counts the pages that they share once.
    """
    import psutil

    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while True:
            try:
                status = process.wait(0.25)
                break
            except subprocess.TimeoutExpired:
                with contextlib.suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    family = [parent, *parent.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
        log.seek(0)
        assert status == 0, log.read()
    return time.perf_counter() - started, peak / 2**30
