"""Choosing configs: packaged ones by name, and the user's own by file."""

import sys
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore

from stm.catalogue import CONFIGS, is_file_name, names, read_config
from stm.cli.overrides import GROUPS, Arguments, unquoted
from stm.errors import InputError, unknown
from stm.study.run_folder import safe_name


def resolve_groups(arguments: Arguments) -> None:
    """Register the user's files with Hydra, and apply what the experiment and the data imply."""
    values = arguments.values
    folders = [
        Path(folder)
        for flag, folder in zip(arguments.flags, arguments.flags[1:], strict=False)
        if flag in ("--config-dir", "-cd")
    ]
    if "data" not in values and (source := _mimic_version(values.get("data.path"))):
        values["data"] = source
    for group in GROUPS:
        if group not in values:
            continue
        typed = unquoted(values[group])
        chosen = [_choose(group, name, folders) for name in typed.split(",")]
        values[group] = ",".join(name for name, _ in chosen)
        if group == "experiment":
            for key, options in chosen[0][1].get("sweep", {}).items():
                if key not in values:
                    values[key] = ",".join(map(str, options))
                    arguments.multirun = True


def _choose(group: str, name: str, folders: list[Path]) -> tuple[str, dict[str, Any]]:
    """The name by which Hydra finds the config, and its content."""
    candidates = [folder / group / f"{name}.yaml" for folder in [*folders, Path("configs")]]
    own = [path for path in candidates if path.exists()]
    if name in names(group):
        packaged = (CONFIGS / group / f"{name}.yaml").read_bytes()
        for path in own:
            if path.read_bytes() != packaged:
                raise InputError(
                    f"{path} has the name of a packaged {group}, which would hide it. "
                    f"Rename it, or write {group}={path}."
                )
        return name, read_config(group, name)
    if not is_file_name(name) and not own:
        raise unknown(group, name, names(group))

    path = Path(name if is_file_name(name) else own[0]).expanduser()
    content = read_config(group, path)
    # A model's code usually lies beside its config file.
    sys.path.append(str(path.parent.resolve()))
    stored = safe_name(path.stem) + "_own" * (path.stem in names(group))
    if group == "model":
        content.setdefault("name", path.stem)
    package = None if group == "model" else "_global_"
    ConfigStore.instance().store(stored, content, group=group, package=package)
    return stored, content


def _mimic_version(path: str | None) -> str | None:
    if not path:
        return None
    folder = Path(unquoted(path)).expanduser()
    if any(folder.glob("hosp/microbiologyevents.csv*")):
        return "mimic4"
    return "mimic3" if any(folder.glob("MICROBIOLOGYEVENTS.csv*")) else None
