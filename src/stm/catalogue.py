"""The packaged config files, which the command line and Python both read."""

import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

from stm.errors import InputError, unknown

CONFIGS = Path(str(files("stm.configs")))
GROUPS = ("experiment", "model", "data", "protocol")


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))


def is_file_name(name: str | Path) -> bool:
    return str(name).endswith((".yaml", ".yml"))


def read_config(group: str, name: str | Path) -> dict[str, Any]:
    """A packaged config by its name, or the user's own by its path."""
    import yaml
    from omegaconf import OmegaConf

    if not is_file_name(name) and name not in names(group):
        raise unknown(group, name, names(group))
    path = Path(name).expanduser() if is_file_name(name) else CONFIGS / group / f"{name}.yaml"
    try:
        content = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"The {group} file {path} cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"The {group} file {path} must hold lines of the form 'key: value'.")
    home = str(path.parent.resolve())
    if is_file_name(name) and group in ("model", "experiment") and home not in sys.path:
        sys.path.append(home)  # A model's code usually lies beside the file that names it.
    return {str(key): value for key, value in content.items()}


def merged(*layers: dict[str, Any]) -> dict[str, Any]:
    """Nested mappings, where later ones win."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if nested else value
    return result


def nested(key: str, value: Any) -> dict[str, Any]:
    """`a.b` and a value, as `{"a": {"b": value}}`."""
    first, _, rest = key.partition(".")
    return {first: nested(rest, value) if rest else value}
