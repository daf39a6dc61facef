"""Running a simulated hospital from its first day to its last."""

from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stm.data.simulation.census import Census
from stm.data.simulation.flow import Flow
from stm.data.simulation.hospital import Hospital
from stm.data.simulation.layout import Layout
from stm.data.simulation.levels import Levels
from stm.data.simulation.names import Names
from stm.data.simulation.presets import PRESETS
from stm.data.simulation.records import Records
from stm.data.simulation.screening import Screening
from stm.data.simulation.spread import Spread
from stm.data.simulation.truth import Truth
from stm.errors import InputError, unknown

if TYPE_CHECKING:
    from stm.data.cohort.cohort import Cohort


class Simulation:
    """One run of a hospital: its raw `tables`, those as a validated `cohort`, and the `truth`."""

    def __init__(self, hospital: Hospital, seed: int = 0) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"The seed is {seed!r}. It must be a whole number of at least 0.")
        self.hospital = hospital
        self.seed: int = int(seed)
        epidemic, swabbing, recording, varying, traits = np.random.default_rng(self.seed).spawn(5)
        # Single draws come from the standard library, which makes them several times faster.
        census = Census(hospital, Random(self.seed), Random(int(traits.integers(2**63))))
        layout = Layout(hospital, epidemic)
        spread = Spread(census, layout, Levels(hospital, varying), epidemic)
        screening = Screening(spread, swabbing)
        flow = Flow(screening)
        flow.open()
        for day in range(-hospital.warm_up_days, hospital.days):
            census.begin(day)
            flow.move()
            screening.do_rounds()
            spread.transmit()
        names = Names(layout, len(census.patients))
        self.tables: dict[str, pd.DataFrame] = Records(screening, names, recording).tables()
        self.truth: Truth = Truth(spread, names)

    def __repr__(self) -> str:
        sizes = (f"{len(table):,} {name}" for name, table in self.tables.items() if len(table))
        return f"Simulation({self.hospital.days} days, seed {self.seed}: {', '.join(sizes)})"

    @cached_property
    def cohort(self) -> "Cohort":
        from stm.data.cohort.cohort import Cohort, Origin

        origin = Origin(name="simulated", notes=("This cohort is simulated.",))
        return Cohort(**self.tables, origin=origin)


def simulate(
    preset: str | Hospital | None = "paper", seed: int = 0, **overrides: Any
) -> Simulation:
    """Simulate a named or given hospital. Overrides are fields of `Hospital`, or `only_route`."""
    # YAML reads the name of the null preset as None.
    preset = "null" if preset is None else preset
    if not isinstance(preset, Hospital):
        if str(preset) not in PRESETS:
            raise unknown("simulator preset", preset, PRESETS)
        preset = PRESETS[preset]
    return Simulation(preset.changed(**overrides), seed)
