"""Each command with ten times the wards, or the days."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import each_command
from benchmarks.measure import Result


def run(seed: int, quick: bool) -> Iterator[Result]:
    wards, days = (1, 40) if quick else (3, 300)

    def measured(wards: int, days: int) -> dict[str, tuple[float, float]]:
        with tempfile.TemporaryDirectory() as folder:
            hospital = {"preset": "hospital", "wards": wards, "days": days}
            return each_command(Path(folder), hospital, seed)

    larger = {"wards": measured(10 * wards, days), "days": measured(wards, 10 * days)}
    for name, (seconds, memory) in measured(wards, days).items():
        note = "; ".join(
            f"ten times the {what}: {found[name][0] / seconds:.1f}x the time, "
            f"{found[name][1] / memory:.1f}x the memory"
            for what, found in larger.items()
        )
        yield Result(
            f"`stm {name}`, {25 * wards} beds, {days} days", seconds, peak_gib=memory, note=note
        )
