"""What every benchmark reports, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass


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
