"""Hydra composes a config for each job, and may hand the jobs to a launcher."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stm.catalogue import merged
from stm.cli import actions
from stm.cli.groups import resolve_groups
from stm.cli.keys import refuse_unknown_keys
from stm.cli.overrides import Arguments, parse, quoted
from stm.errors import InputError, import_extra
from stm.terminal import tolerate_any_text

_REQUESTS: dict[str, Any] = {"name": "stm", "timeout_min": 720, "cpus_per_task": 2, "mem_gb": 8}


def launch(command: str, typed: list[str]) -> None:
    tolerate_any_text(sys.stdout)
    arguments = parse(typed)
    refuse_unknown_keys(command, [*arguments.values, *["data"] * bool(arguments.names)])
    sys.path.append(str(Path.cwd()))
    resolve_groups(arguments)
    configs = _compose(arguments)
    if command != "train" and "model" not in arguments.values:
        # The default model is the one to train; the other commands use that of the run.
        configs = [config | {"model": None} for config in configs]
    if arguments.only_print:
        return print("---\n".join(map(OmegaConf.to_yaml, configs)))
    launcher = _launcher(arguments.launcher, configs[0].get("jobs"))
    actions.run(
        command, configs, arguments.multirun or bool(launcher) or len(configs) > 1, launcher
    )


def _compose(arguments: Arguments) -> list[dict[str, Any]]:
    """Every job's config, so that a mistake is found before any job starts."""
    configs = []

    def keep(config: DictConfig) -> None:
        configs.append(config)

    sweeping = arguments.multirun or arguments.implies_sweep or arguments.launcher
    with tempfile.TemporaryDirectory() as scratch:
        words = [*["-m"] * bool(sweeping), *arguments.overrides()]
        _hydra([*words, f"hydra.sweep.dir={quoted(scratch)}"], keep)
    try:
        contents: list[Any] = [OmegaConf.to_container(each, resolve=True) for each in configs]
    except OmegaConfBaseException as error:
        raise _unreadable(error) from error
    return [merged(content, {"data": arguments.names}) for content in contents]


def _launcher(typed: dict[str, str], jobs: Any) -> actions.Launcher | None:
    name = typed.get("hydra/launcher", "=basic").partition("=")[2]
    if name == "basic":
        if set(typed) - {"hydra/launcher"}:
            raise InputError("Choose the launcher too: hydra/launcher=submitit_slurm")
        return None
    words = list(typed.values())
    if name.startswith("submitit"):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
        requests = _REQUESTS if jobs in (None, -1) else _REQUESTS | {"cpus_per_task": jobs}
        words = [*(f"hydra.launcher.{key}={value}" for key, value in requests.items()), *words]
    return partial(_submit, words)


def _submit(words: list[str], calls: Sequence[Callable[[], None]], folder: Path) -> None:
    paths = list(sys.path)

    def work(config: DictConfig) -> None:
        # This may be a process that has not seen the folders of the user's own models.
        sys.path.extend(path for path in paths if path not in sys.path)
        calls[config.job]()

    place = [f"hydra.sweep.dir={quoted(str(folder))}", "hydra.sweep.subdir=."]
    print(f"Waiting for {len(calls)} launched job(s) in {folder}", file=sys.stderr)
    try:
        _hydra(["-m", f"+job=range({len(calls)})", *words, *place], work)
    except RuntimeError as error:
        reason = "\n".join(str(error).strip().splitlines()[:4])
        raise InputError(
            f"The launcher stopped: {reason}\nJobs that have started go on. When they have ended, "
            f"the same command with output_dir={folder} does the rest."
        ) from error


def _hydra(words: list[str], work: Callable[[DictConfig], None]) -> None:
    # Hydra reads its arguments from `sys.argv`, and reports errors itself unless told not to.
    with patch.object(sys, "argv", ["stm", *words]), patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        try:
            hydra.main("pkg://stm.configs", "config", version_base="1.3")(work)()
        except (HydraException, OmegaConfBaseException) as error:
            raise _unreadable(error) from error


def _unreadable(error: Exception) -> InputError:
    if "multirun" in str(error):
        first = str(error).splitlines()[0]
        return InputError(f"{first}\nAdd -m to sweep over the values, or write a list as [a,b].")
    reason = str(error).partition("Config search path")[0].strip().splitlines()[:7]
    return InputError("\n".join(["The options cannot be read:", *reason, "See: stm --help"]))
