"""Running a command through Hydra: once, or as a sweep."""

import os
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stm.cli import actions
from stm.cli.groups import resolve_groups
from stm.cli.job import Job, refuse_unknown_keys
from stm.cli.overrides import Arguments, parse, unquoted
from stm.commands.sweep import keeping_failure
from stm.errors import InputError, import_extra
from stm.study.run_folder import FAILED, claim, output_folder

_DO_NOT_CHANGE_RESULTS = ("jobs", "output_dir")


def launch(command: str, typed: list[str]) -> None:
    arguments = parse(typed)
    refuse_unknown_keys(command, arguments.values)
    sys.path.append(str(Path.cwd()))
    resolve_groups(arguments)
    if any("launcher=submitit" in word for word in arguments.passed_on):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
        arguments.multirun = True
    if not arguments.multirun or {"--cfg", "-c", "--info", "-i"} & set(arguments.flags):
        arguments.multirun = False
        return _through_hydra(command, arguments)

    chosen = arguments.values.get("output_dir")
    folder = output_folder(chosen and unquoted(chosen), "sweep")
    arguments.values["output_dir"] = str(folder)
    swept = {
        key: value for key, value in arguments.values.items() if key not in _DO_NOT_CHANGE_RESULTS
    }
    with claim(folder, {"command": command, **swept}):
        _through_hydra(command, arguments)
        if command == "train":
            actions.report_sweep(folder)
    if failed := sorted(path.parent.name for path in folder.glob(f"*/{FAILED}")):
        raise InputError(f"Some jobs failed: {', '.join(failed)}. Each has the reason in {FAILED}.")


def _through_hydra(command: str, arguments: Arguments) -> None:
    words = [
        *arguments.flags,
        *["-m"] * arguments.multirun,
        *arguments.overrides(),
        *arguments.passed_on,
    ]
    run = partial(_run, command, tuple(arguments.values), tuple(sys.path))

    @hydra.main(config_path="pkg://stm.configs", config_name="config", version_base="1.3")
    def stm(config: DictConfig) -> None:
        run(config)

    # Hydra reads its arguments from `sys.argv`, and reports errors itself unless told not to.
    with patch.object(sys, "argv", ["stm", *words]), patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
        try:
            stm()
        except (HydraException, OmegaConfBaseException) as error:
            reason = str(error).partition("Config search path")[0].strip().splitlines()[:4]
            hint = (
                "To sweep over several values, add -m."
                if "multirun" in str(error)
                else "See: stm --help"
            )
            raise InputError("\n".join(["The options cannot be read:", *reason, hint])) from error


def _run(command: str, typed: tuple[str, ...], paths: tuple[str, ...], config: DictConfig) -> None:
    # A launcher may have moved this call to a process that has not seen the user's folders.
    sys.path.extend(path for path in paths if path not in sys.path)
    content = OmegaConf.to_container(config, resolve=True)
    assert isinstance(content, dict)
    action, settings = getattr(actions, command), HydraConfig.get()
    if settings.mode != RunMode.MULTIRUN:
        return action(Job.of(content, typed))
    folder = Path(settings.sweep.dir, settings.sweep.subdir)
    with keeping_failure(folder):
        action(Job.of({**content, "output_dir": folder}, typed, sweep=folder.parent))
