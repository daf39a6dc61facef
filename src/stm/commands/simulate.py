"""`stm simulate`: write a simulated cohort, with its truth in a folder of its own."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stm.commands.sources import data_keys
from stm.data import simulation
from stm.errors import InputError
from stm.output import whole, write_csv, write_json


def simulate(
    output_dir: str | Path, preset: str | None = "paper", seed: int = 0, **overrides: Any
) -> simulation.Simulation:
    """Write the cohort's tables as CSV into `output_dir`, which must be new or empty."""
    folder = Path(output_dir).expanduser().resolve()
    _refuse_if_used(folder)
    simulated = simulation.simulate(preset, seed, **overrides)
    with whole(folder) as partial:
        for name, table in simulated.tables.items():
            write_csv(table, partial / f"{name}.csv")
        for name, table in simulated.truth.tables().items():
            write_csv(table, partial / "truth" / f"{name}.csv")
        parameters = {"seed": simulated.seed, **dataclasses.asdict(simulated.hospital)}
        write_json(parameters, partial / "truth" / "hospital.json")
        # Files may have arrived while we worked, and `whole` would replace them.
        _refuse_if_used(folder)
    return simulated


def simulate_source(
    data: Mapping[str, Any], output_dir: str | Path, seed: int | None = None, **mimic: Any
) -> None:
    """Write what the `data.*` keys describe: a cohort's tables, or those of MIMIC-III."""
    data = data_keys(data)
    seed = data.get("seed", 0) if seed is None else seed
    is_mimic = data.get("source") == "mimic3"
    allowed = ("source", "seed") if is_mimic else ("source", "seed", "preset", "simulation")
    if other := [key for key, value in data.items() if value and key not in allowed]:
        raise InputError(f"data.{other[0]} has no use here. See: stm simulate --help")
    if is_mimic:
        from stm.data.simulation.mimic import write_mimic3

        for key, value in {"seed": seed, **mimic}.items():
            if not isinstance(value, int):
                raise InputError(f"{key} is '{value}'. See: stm simulate --help")
        write_mimic3(output_dir, seed=seed, **mimic)
    elif mimic or data.get("source") == "mimic4":
        raise InputError("Only MIMIC-III's tables are simulated, and need data=mimic3.")
    else:
        simulate(output_dir, data.get("preset", "paper"), seed, **data.get("simulation", {}))


def _refuse_if_used(folder: Path) -> None:
    if folder == Path.cwd():
        raise InputError("output_dir is the working folder. Name a new one: output_dir=ward.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"'{folder}' is already in use, and a simulation never overwrites anything.\n"
            "Give a new or empty folder as output_dir."
        )
