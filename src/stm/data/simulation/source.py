"""The simulator as a source: `data=simulated`."""

from collections.abc import Mapping
from typing import Any

from stm.data.cohort.cohort import Cohort
from stm.data.options import ReadOptions
from stm.data.simulation.simulation import simulate


def simulated_cohort(
    preset: str | None = "paper",
    seed: int = 0,
    simulation: Mapping[str, Any] | None = None,
    options: ReadOptions | None = None,
    path: str | None = None,
) -> Cohort:
    """The cohort of a simulated hospital.

    Args:
        preset: `paper`, `unit`, `hospital` or `null`.
        seed: the same seed gives the same cohort.
        simulation: any parameters of `Hospital`, or `only_route`.
        options: how its tables are read.
        path: files to read instead, so that an experiment on simulated data runs on yours too.
    """
    if path is not None:
        from stm.data.sources.files import read_cohort

        return read_cohort(path, options)
    hospital = simulate(preset, seed, **(simulation or {}))
    if options in (None, ReadOptions()):
        return hospital.cohort
    return Cohort(**hospital.tables, options=options, origin=hospital.cohort.origin)
