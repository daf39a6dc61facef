"""A function as a command: the options that its signature stands for, and how it is called."""

import inspect
import pkgutil
from collections.abc import Sequence
from dataclasses import field, fields, make_dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

from stm.commands import KEYS, PYTHON_ONLY, locate, usage
from stm.commands.sources import DATA_KEYS
from stm.commands.sweep import Launcher, refuse_if_any_failed, run_sweep
from stm.composer import plain
from stm.errors import InputError
from stm.keys import Config, suggestion, types_of
from stm.settings import Settings
from stm.study.run_folder import output_folder, safe_name

_SETTINGS = [each.name for each in fields(Settings)]
_SHARED = {"data": Any, "model": Any, "output_dir": Path | str | None}


class Command:
    """Each parameter is an option. `data` takes the `data.*` keys, and `**settings` the settings.

    Attributes:
        keys: the options whose values the function is given.
        types: by dotted key, the type of each option that an experiment file may hold.
    """

    def __init__(self, name: str) -> None:
        self.name, place = name, locate(name)
        try:
            self.function = pkgutil.resolve_name(place)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"The command '{name}' cannot be imported: {error}.") from error
        self.module: Any = inspect.getmodule(self.function)
        every = inspect.signature(self.function).parameters.values()
        self.settings = _SETTINGS * any(str(each).startswith("**settings") for each in every)
        # The composition itself sees to `experiment` and `params`, and `**settings` holds `KEYS`.
        others = (*PYTHON_ONLY, "experiment", "params", *(KEYS if self.settings else ()))
        named = (
            each for each in every if each.kind != each.VAR_KEYWORD and each.name not in others
        )
        self.parameters = {KEYS.get(each.name, each.name): each for each in named}
        self.keys = list(dict.fromkeys([*self.parameters, *self.settings, "output_dir"]))
        hints = get_type_hints(self.function)
        own = {key: hints.get(each.name, Any) for key, each in self.parameters.items()}
        self.types = types_of(Settings) | own | _SHARED

    def schema(self) -> type:
        """The structured config: the settings, and the function's parameters with its defaults."""
        own = {key: _default(each) for key, each in self.parameters.items() if "." not in key}
        own |= {"data": {}, "model": None, "output_dir": None, "sweep": {}}
        options = [(key, Any, field(default_factory=partial(plain, own[key]))) for key in own]
        return make_dataclass("Options", options, bases=(Settings,))

    def takes(self, key: str) -> bool:
        return any(f"{key}.".startswith(f"{own}.") for own in self.keys)

    def require(self, key: str) -> None:
        """Refuse an option that would have no effect here, even if another command has it."""
        reads = "data" in self.keys
        also = ["experiment", "jobs", "seed"] * reads + ["model"] * bool(self.settings)
        if not (self.takes(key) or key.split(".")[0] in also):
            known = [*filter(self.takes, self.types), *(f"data.{key}" for key in DATA_KEYS * reads)]
            raise InputError(
                f"stm {self.name} has no option '{key}'.{suggestion(key, known + also)} "
                f"See: stm {self.name} --help"
            )

    def run_jobs(self, configs: Sequence[Config], sweep: bool, launcher: Launcher | None) -> None:
        """A module whose jobs belong together has a `run_jobs` of its own."""
        if not sweep:
            return self.run(configs[0], configs[0]["output_dir"])
        folder = output_folder(configs[0]["output_dir"], "sweep")
        jobs = [(self.name, partial(self.run, config)) for config in configs]
        with run_sweep(jobs, {self.name: configs}, folder, launcher):
            return refuse_if_any_failed(folder)

    def run(self, config: Config, folder: str | Path | None) -> None:
        """Call the function, and show its result by its module's `show`, if there is one."""
        config = config | {"output_dir": folder}
        for key, each in self.parameters.items():
            if each.default is each.empty and config[key] is None:
                raise InputError(f"Give {usage(each.name)}. See: stm {self.name} --help")
        if "data" in self.keys:
            config["output_dir"] = output_folder(folder, safe_name(self.name))
        own = {each.name: config[key] for key, each in self.parameters.items()}
        result = self.function(**{key: config[key] for key in self.settings} | own)
        if result is not None:
            getattr(self.module, "show", print)(result)


def _default(parameter: inspect.Parameter) -> Any:
    return None if parameter.default is parameter.empty else parameter.default
