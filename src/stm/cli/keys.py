"""The options that each command takes."""

from collections.abc import Iterable
from dataclasses import asdict
from difflib import get_close_matches

from stm.catalogue import GROUPS
from stm.commands.sources import DATA_KEYS
from stm.errors import InputError
from stm.settings import Settings

_SETTINGS = asdict(Settings())
_SAVED = ("run", "experiment", "model", "data", "device", "jobs", "seed", "output_dir")
_KEYS = {
    "train": (*GROUPS, *_SETTINGS, "output_dir"),
    "check": (*GROUPS, *_SETTINGS, "output_dir"),
    "predict": (*_SAVED, "as_of"),
    "evaluate": _SAVED,
    "explain": (*_SAVED, "as_of", "patient", "top"),
    "report": ("runs", "resamples", "ensembles", "output_dir"),
    "simulate": ("data", "seed", "output_dir", "transfers", "chart_events", "random_cultures"),
}
_WITHIN = {key: value for key, value in _SETTINGS.items() if isinstance(value, dict)}


def refuse_unknown_keys(command: str, keys: Iterable[str]) -> None:
    """A model's parameters are checked later, when the model is known."""
    within = {**_WITHIN, "data": DATA_KEYS}
    known = {*_KEYS[command]}
    known |= {f"{group}.{name}" for group in known & set(within) for name in within[group]}
    for key in keys:
        parts = key.split(".")
        if ".".join(parts[: 1 if parts[0] == "model" else 2]) not in known:
            # People often leave the group out, as in `path=` or `trials=`.
            close = sorted(name for name in known if name.endswith(f".{parts[-1]}"))
            close += get_close_matches(key, known, n=1)
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise InputError(
                f"stm {command} has no option '{key}'.{hint} See: stm {command} --help"
            )
