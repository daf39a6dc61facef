"""Choosing configs: packaged ones by name, and the user's own by file."""

from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore

from stm.catalogue import CONFIGS, GROUPS, is_file_name, names, read_config
from stm.cli.overrides import Arguments, items, unquoted
from stm.commands.experiments import read_data_config, read_experiment
from stm.commands.sources import source_at
from stm.errors import InputError, unknown
from stm.learners.spec import model_spec
from stm.study.run_folder import digest


def resolve_groups(arguments: Arguments) -> None:
    """Register the user's files with Hydra, and apply what the experiment and the data imply."""
    values, folders = arguments.values, [*arguments.folders, Path("configs")]
    chosen: dict[str, list[Any]] = {
        group: items(unquoted(values.pop(group))) for group in GROUPS if group in values
    }
    if "data.path" in values and (source := source_at(unquoted(values["data.path"]))):
        chosen.setdefault("data", [source])
    if "experiment" in chosen:
        if len(chosen["experiment"]) > 1:
            raise InputError("Run one experiment at a time, then: stm report runs=[DIR,DIR]")
        experiment = read_experiment(_find("experiment", chosen.pop("experiment")[0], folders))
        values["experiment"] = _stored("experiment", experiment.settings)
        for key, options in experiment.choices.items():
            if key in GROUPS:
                chosen.setdefault(key, options)
            elif key not in values:
                arguments.swept[key] = options
        arguments.implies_sweep = experiment.is_sweep
    for group, options in chosen.items():
        values[group] = ",".join(_hydra_name(group, option, folders) for option in options)


def _find(group: str, name: str, folders: list[Path]) -> str | Path:
    """A packaged name as it is, or the path of the user's file."""
    own = [path for folder in folders if (path := folder / group / f"{name}.yaml").exists()]
    if name in names(group):
        packaged = (CONFIGS / group / f"{name}.yaml").read_bytes()
        for path in own:
            if path.read_bytes() != packaged:
                raise InputError(
                    f"{path} has the name of a packaged {group}, which would hide it. "
                    f"Rename it, or write {group}={path}."
                )
        return name
    if not is_file_name(name) and not own:
        raise unknown(group, name, names(group))
    return Path(name) if is_file_name(name) else own[0]


def _hydra_name(group: str, option: Any, folders: list[Path]) -> str:
    found = _find(group, option, folders) if isinstance(option, str) else option
    if isinstance(found, str):
        return found
    if group == "model":
        return _stored(group, model_spec(found).to_config())
    return _stored(group, read_data_config(found) if group == "data" else read_config(group, found))


def _stored(group: str, content: dict[str, Any]) -> str:
    name, package = f"own_{digest(content)[:12]}", None if group == "model" else "_global_"
    ConfigStore.instance().store(name, content, group=group, package=package)
    return name
