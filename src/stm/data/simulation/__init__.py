"""A simulated hospital, with the hidden truth kept apart from the cohort tables."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from stm.data.simulation.hospital import ROUTES, Hospital
    from stm.data.simulation.presets import PRESETS
    from stm.data.simulation.randomised import random_hospital
    from stm.data.simulation.simulation import Simulation, simulate
    from stm.data.simulation.truth import Truth

__all__ = ["PRESETS", "ROUTES", "Hospital", "Simulation", "Truth", "random_hospital", "simulate"]
__getattr__ = exports(
    __name__,
    {
        "PRESETS": ".presets",
        "ROUTES": ".hospital",
        "Hospital": ".hospital",
        "Simulation": ".simulation",
        "Truth": ".truth",
        "random_hospital": ".randomised",
        "simulate": ".simulation",
    },
)
