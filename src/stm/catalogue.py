"""Config files: the packaged ones by name, and the user's own by path."""

import os
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from stm.errors import InputError, unknown

CONFIGS = Path(str(files("stm.configs")))
GROUPS = ("experiment", "model", "data", "protocol")


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))


def exists(text: object) -> bool:
    """Whether this names a file or folder. Unlike `Path`, it says no to empty or too long text."""
    return os.path.exists(os.path.expanduser(str(text)))  # noqa: PTH110, PTH111


def is_file_name(name: str | Path) -> bool:
    return str(name).endswith((".yaml", ".yml"))


def find(group: str, name: str | Path, folders: Sequence[Path] = ()) -> Path:
    """The file of a packaged name, or else the user's own: in `folders`, or the working folder."""
    if name in names(group):
        return CONFIGS / group / f"{name}.yaml"
    if is_file_name(name):
        paths = [folder / Path(name).expanduser() for folder in (*folders, Path())]
        return next(filter(Path.is_file, paths), paths[-1])
    for folder in (*(each / group for each in (*folders, Path("configs"))), *folders):
        if (path := folder / f"{name}.yaml").is_file():
            return path
    raise unknown(group, name, names(group))


def read_config(path: Path) -> dict[str, Any]:
    """One file as it stands. Its folder becomes importable, since code that it names lies there."""
    import yaml
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        content = OmegaConf.to_container(OmegaConf.load(path))
    except (OSError, ValueError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"The file {path} cannot be read: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"The file {path} must hold lines of the form 'key: value'.")
    if CONFIGS not in path.parents and (home := str(path.parent.resolve())) not in sys.path:
        sys.path.append(home)
    return {str(key): value for key, value in content.items()}
