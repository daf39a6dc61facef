"""From a command line to its jobs, which Hydra may hand to a launcher."""

import re
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.utils import get_args_parser
from hydra.core.override_parser.types import Quote, QuotedString

from stm.cli.overrides import parse
from stm.commands.command import Command
from stm.commands.experiments import PRIMARY, Composition
from stm.composer import own_hydra, plain
from stm.errors import InputError, import_extra
from stm.keys import Config
from stm.terminal import tolerate_any_text


def launch(name: str, words: list[str]) -> None:
    tolerate_any_text(sys.stdout)
    command = Command(name)
    flags, others = get_args_parser().parse_known_intermixed_args(words)
    for flag in ("config_path", "shell_completion", "hydra_help", "experimental_rerun"):
        if getattr(flags, flag):
            raise InputError(f"stm has no --{flag.replace('_', '-')}. See: stm {name} --help")
    options, for_hydra = parse([*others, *flags.overrides], command, flags.multirun)
    launcher = _launcher(for_hydra)
    for_hydra = list(dict.fromkeys([*for_hydra, *launcher]))
    with own_hydra(name) as hydra:
        composition = Composition(command, options, *_own_configs(flags), for_hydra)
        configs = composition.jobs()
        if flags.info or flags.cfg:
            overrides = composition.overrides(composition.combinations()[0])
            return _print(hydra, flags, overrides, configs)
    submit = partial(_submit, launcher, configs[0].get("jobs", -1)) if launcher else None
    run_jobs = getattr(command.module, "run_jobs", command.run_jobs)
    run_jobs(configs, flags.multirun or bool(launcher) or len(configs) > 1, submit)


def _own_configs(flags: Namespace) -> tuple[Path | None, list[Path]]:
    """The file to start from, and the folders of the user's configs."""
    folders = [Path(flags.config_dir).expanduser()] if flags.config_dir else []
    if not all(map(Path.is_dir, folders)):
        raise InputError(f"--config-dir {flags.config_dir} is not a folder.")
    is_own = flags.config_name and (folders or flags.config_name != "config")
    base = Path(flags.config_name.removesuffix(".yaml") + ".yaml") if is_own else None
    return base, [*folders, Path("configs")]


def _print(hydra: Any, flags: Namespace, overrides: list[str], configs: list[Config]) -> None:
    if flags.info:
        return hydra.show_info(flags.info, PRIMARY, overrides)
    if flags.cfg != "job":
        hydra.show_cfg(PRIMARY, overrides, "hydra", flags.package, flags.resolve)
    if flags.cfg != "hydra":
        shown = plain(configs)
        for part in flags.package.split(".") if flags.package else ():
            shown = [each.get(part) if isinstance(each, dict) else None for each in shown]
        print(yaml.safe_dump_all(shown, sort_keys=False, allow_unicode=True), end="")


def _launcher(words: list[str]) -> list[str]:
    """The overrides that choose and set up a launcher, if there is one."""
    words = [word for word in words if re.match(r"\+*hydra.launcher", word)]
    name = dict(word.partition("=")[::2] for word in words).get("hydra/launcher", "basic")
    if name.startswith("submitit"):
        import_extra("hydra_plugins.hydra_submitit_launcher", "slurm")
        return [*words, "+requests=submitit"]
    if name == "basic" and set(words) - {"hydra/launcher=basic"}:
        raise InputError("Choose the launcher too: hydra/launcher=submitit_slurm")
    return [] if name == "basic" else words


def _submit(words: list[str], jobs: int, calls: Sequence[Callable[[], None]], folder: Path) -> None:
    paths = list(sys.path)

    def work(config: Any) -> None:
        # This may be a process that has not seen the folders of the user's own models.
        sys.path.extend(path for path in paths if path not in sys.path)
        calls[config.job]()

    place = QuotedString(plain(folder, verbatim=True), Quote.single).with_quotes()
    words = [
        *words,
        f"+job=range({len(calls)})",
        f"hydra.sweep.dir={place}",
        *[f"+cpus={jobs}"] * (jobs > 0),
    ]
    print(f"Waiting for {len(calls)} launched job(s) in {folder}", file=sys.stderr)
    try:
        with own_hydra() as hydra:
            hydra.multirun("launch", work, words, with_log_configuration=False)
    except RuntimeError as error:
        reason = "\n".join(str(error).strip().splitlines()[:4])
        raise InputError(
            f"The launcher stopped: {reason}\nJobs that have started go on. When they have ended, "
            f"the same command with output_dir={folder} does the rest."
        ) from error
