"""`stm simulate`: write a simulated cohort, with its truth in a folder of its own."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import Any

from stm.commands.sources import data_keys
from stm.data import simulation
from stm.errors import InputError
from stm.keys import checked
from stm.output import whole, write_csv, write_json


def simulate(
    output_dir: str | Path, preset: str | None = "paper", seed: int = 0, **overrides: Any
) -> simulation.Simulation:
    """Write a simulated cohort's tables as CSV files.

    Args:
        output_dir: a new or empty folder.
        preset: `paper`, `unit`, `hospital` or `null`.
        seed: the same seed gives the same tables.
        **overrides: any parameter of `stm.data.simulation.Hospital`, or `only_route`.

    Returns:
        The simulation, with its `cohort`, its raw `tables` and the `truth`.

    Examples:
        >>> import stm, tempfile
        >>> stm.simulate(tempfile.mkdtemp(), "unit", seed=1, days=30).hospital.days
        30
    """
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
    data: Mapping[str, Any] | str,
    output_dir: str | Path,
    seed: int | None = None,
    transfers: int | None = None,
    chart_events: int | None = None,
    random_cultures: bool | None = None,
) -> str:
    """Write a simulated cohort, or simulated tables of MIMIC.

    Args:
        data: `mimic3` or `mimic4`; or `data.preset` (paper, unit, hospital or null) and any
            parameter of the hospital, such as `data.simulation.wards=4`.
        output_dir: a new or empty folder.
        seed: the same seed gives the same tables.
        transfers: for MIMIC, the rows of its transfers table.
        chart_events: for MIMIC, the rows of a chart events table.
        random_cultures: for MIMIC, whether results are pure chance.

    Examples:
        >>> import stm, tempfile
        >>> stm.simulate_source("mimic3", tempfile.mkdtemp(), transfers=50)[:5]
        'Wrote'
    """
    data = data_keys(data)
    seed = data.get("seed", 0) if seed is None else seed
    mimic: dict[str, Any] = {
        "transfers": transfers,
        "chart_events": chart_events,
        "random_cultures": random_cultures,
    }
    mimic = {key: value for key, value in mimic.items() if value is not None}
    own = ["version"] if "version" in data else ["preset", "simulation"]
    if other := [
        key for key, value in data.items() if value and key not in ("source", "seed", *own)
    ]:
        raise InputError(f"data.{other[0]} has no use here. See: stm simulate --help")
    if "version" in data:
        from stm.data.simulation.mimic import write_mimic

        seed = checked({"seed": int}, "seed", seed)
        write_mimic(output_dir, seed=seed, version=data["version"], **mimic)
    elif mimic:
        raise InputError(f"{next(iter(mimic))} is for MIMIC's tables: data=mimic3 or data=mimic4.")
    else:
        simulate(output_dir, data.get("preset", "paper"), seed, **data.get("simulation", {}))
    return f"Wrote {output_dir}. Next: stm check data.path={quote(str(output_dir))}"


def _refuse_if_used(folder: Path) -> None:
    if folder == Path.cwd():
        raise InputError("output_dir is the working folder. Name a new one: output_dir=ward.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"'{folder}' is already in use, and a simulation never overwrites anything.\n"
            "Give a new or empty folder as output_dir."
        )
