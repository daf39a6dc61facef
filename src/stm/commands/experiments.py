"""Settings from a protocol, an experiment and the caller's own, without Hydra."""

from pathlib import Path
from typing import Any

from stm.catalogue import merged, read_config


def compose(experiment: str | Path | None, overrides: dict[str, Any]) -> dict[str, Any]:
    """The config that the command line composes from the same files, with `model` left a name."""
    config = read_config("experiment", experiment) if experiment is not None else {}
    chosen = {
        group.removeprefix("override ").strip("/"): name
        for default in config.pop("defaults", [])
        if isinstance(default, dict)
        for group, name in default.items()
    }
    protocol = overrides.get("protocol", chosen.get("protocol", "prospective"))
    data = overrides.get("data", chosen.get("data", "swabs"))
    layers = [read_config("protocol", protocol), read_config("data", data), config]
    composed = merged(*layers, {key: value for key, value in overrides.items() if key != "data"})
    return composed | {
        "model": chosen.get("model", default_model()),
        "model_params": config.get("model", {}),
    }


def default_model() -> str:
    defaults = read_config("", "config")["defaults"]
    return next(each["model"] for each in defaults if isinstance(each, dict) and "model" in each)
