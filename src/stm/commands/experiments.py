"""From an experiment and the caller's own options to each job's config, for shell and Python."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from itertools import product
from operator import getitem
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from stm.catalogue import GROUPS, exists, find, names
from stm.commands.command import Command
from stm.commands.parameters import fix_parameters
from stm.commands.sources import implied_source
from stm.composer import option, own_hydra, plain, store
from stm.data.options import listed
from stm.errors import InputError
from stm.keys import Config, checked, leaves, merged, nested
from stm.learners.spec import ModelSpec, model_spec

PRIMARY = "options"
JOINING = "+model"
"""Models that join those of an experiment's sweep, where `model` would replace them."""
ALIASES = {
    "hydra.run.dir": "output_dir",
    "hydra.sweep.dir": "output_dir",
    "data._target_": "data.source",
}
OWN_WORDS = re.compile(
    r"data\.(tables|columns|words|names|subject_by_site|features|ignore|missing|screened_for"
    r"|cultures)\b"
)
"""The options that hold the user's headers and words, which are never interpolated."""


def compose(command: str, options: Config) -> list[Config]:
    """Each job's config, in which `model` is a `ModelSpec`.

    Args:
        command: the name that it has in the shell.
        options: what an experiment file may hold, `experiment` and `sweep` included.

    Examples:
        >>> from stm.commands.experiments import compose
        >>> jobs = compose("train", {"experiment": "quickstart", "sweep": {"seed": [1, 2]}})
        >>> [(job["model"].name, job["seed"]) for job in jobs]
        [('stm_gnn', 1), ('stm_gnn', 2)]
    """
    with own_hydra(command):
        return Composition(Command(command), options).jobs()


class Composition:
    """Hydra's primary config: the packaged config.yaml, any `base`, and then the `options`.

    It is stored in the Hydra that `own_hydra` gives, and can be used only there.

    Args:
        folders: where the user keeps configs, in a folder for each group.
        overrides: for Hydra, as they are.
    """

    def __init__(
        self,
        command: Command,
        options: Config,
        base: Path | None = None,
        folders: Sequence[Path] = (),
        overrides: Sequence[str] = (),
    ) -> None:
        self.command, self._folders, self._overrides = command, folders, overrides
        self._specs: dict[str, ModelSpec] = {}
        self._compose = cache(self._composed)
        primary = self._experiment(options, [Path(), *folders])
        self._sweep = primary.pop("sweep")
        self._given = {k: v for k, _, v in leaves(options) if not k.startswith(("output", "sweep"))}
        bases = [option("experiment", each, folders, self._experiment) for each in listed(base)]
        primary["defaults"][:0] = ["config", *(f"experiment/{name}" for name in bases)]
        ConfigStore().store("schema", command.schema())
        ConfigStore().store(PRIMARY, primary)

    def jobs(self) -> list[Config]:
        """For each combination of the sweep, the values of `Command.keys`."""
        jobs = [self._job(number, chosen) for number, chosen in enumerate(self.combinations())]
        fix_parameters([job for job in jobs if job["model"]])
        for job in jobs:
            job["output_dir"] = jobs[0]["output_dir"]
        keys = self.command.keys
        return [{key: reduce(getitem, key.split("."), job) for key in keys} for job in jobs]

    def combinations(self) -> list[Config]:
        first = {key: options[0] for key, options in self._sweep.items() if options}
        in_files: Any = OmegaConf.to_container(self._compose(*self.overrides(first)).sweep)
        # The groups come first, so that a sweep does all the seeds of one model together.
        sweep = dict.fromkeys(GROUPS) | in_files | self._sweep
        if joining := sweep.pop(JOINING, None):
            sweep["model"] = list(dict.fromkeys([*(sweep["model"] or ()), *joining]))
        sweep = {key: each for key, each in sweep.items() if each and self.command.takes(key)}
        return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]

    def overrides(self, chosen: Config) -> list[str]:
        return [*(f"{key}='{chosen[key]}'" for key in GROUPS if key in chosen), *self._overrides]

    def _composed(self, *overrides: str) -> DictConfig:
        config = hydra.compose(PRIMARY, list(overrides), return_hydra_config=True)
        OmegaConf.set_struct(config, False)  # Models and sources have keys of their own.
        for folder, group in product(self._folders, GROUPS):
            name = config.hydra.runtime.choices[group]
            own = folder / group / f"{name}.yaml"
            if own.exists() and own.read_bytes() != find(group, name, [folder]).read_bytes():
                raise InputError(
                    f"{own} has the name of a packaged {group}, which would hide it. "
                    f"Rename it, or write {group}={own}."
                )
        return config

    def _job(self, number: int, chosen: Config) -> Config:
        swept = {key: value for key, value in chosen.items() if key not in GROUPS}
        config: Any = OmegaConf.merge(self._compose(*self.overrides(chosen)), self._values(swept))
        config.hydra.job.num = config.hydra.job.id = number
        given = ",".join(sorted(f"{key}={value}" for key, value in (self._given | chosen).items()))
        config.hydra.job.override_dirname = plain(given, verbatim=True)
        HydraConfig().set_config(config)
        choices = config.pop("hydra").runtime.choices
        del config["sweep"]
        job: Any = OmegaConf.to_container(config, resolve=True)
        implied = choices.data in names("data") and implied_source(job["data"])
        if implied and implied != choices.data and not self._sweep.get("data"):
            return self._job(number, chosen | {"data": implied})
        if choices.data not in names("data") and "data.path" not in self._given | chosen:
            job["data"].setdefault("cohort_name", choices.data.rstrip("_"))
        # The default model is the one to train. Other commands use the model of their run.
        if not self.command.takes("model") or not ("model" in chosen or self.command.settings):
            return job | {"model": None}
        spec = self._specs.get(choices.model) or model_spec(choices.model)
        return job | {"model": spec, "params": job["model"]}

    def _experiment(self, content: Config, folders: Sequence[Path]) -> Config:
        """Its choices of configs go under `sweep`, where they replace those of its bases."""
        bases, values, sweep = [], {}, content.get("sweep") or {}
        if not isinstance(sweep, dict):
            raise InputError("sweep is a mapping, such as {seed: [1, 2]}.")
        for key, value in content.items():
            is_model = key == "model" and any(k in ("_target_", "defaults") for k in listed(value))
            if key == JOINING or (key in GROUPS and (not isinstance(value, Mapping) or is_model)):
                sweep = {key: value} | sweep
            elif key not in ("defaults", "sweep"):
                values[key] = value
        for entry in listed(content.get("defaults")):
            if isinstance(entry, Mapping):
                sweep = {re.sub(r"^(override )?/?", "", k): v for k, v in entry.items()} | sweep
            elif str(entry).lstrip("/") not in ("_self_", "config", "schema"):
                bases.append(entry)
        sweep = {key: self._options(key, each, folders) for key, each in sweep.items()}
        if len(experiments := sweep.pop("experiment", [])) > 1:
            raise InputError("Run one experiment at a time, then: stm report runs=[DIR,DIR]")
        defaults = [*bases, *({"override /experiment": name} for name in experiments), "_self_"]
        fixed = {key: None for key, _, _ in leaves(values)}
        return self._values(values) | {"defaults": defaults, "sweep": fixed | sweep}

    def _options(self, key: str, values: Any, folders: Sequence[Path]) -> list[Any]:
        options = [values] if isinstance(values, Mapping) else listed(values)
        if values is not None and not options:
            raise InputError(f"There is nothing to sweep over: {key} is an empty list.")
        if key in (*GROUPS, JOINING):
            return [self._choice(key.lstrip("+"), each, folders) for each in options]
        for each in options:  # A mistake is refused even if this command has no use for the key.
            self._values({key: each})
        return plain(options)

    def _choice(self, group: str, choice: Any, folders: Sequence[Path]) -> str:
        if group != "model" or choice in names("model"):
            adapt = {"experiment": self._experiment, "data": self._data}.get(group)
            return option(group, choice, folders, adapt)
        spec = model_spec(find(group, choice, folders) if isinstance(choice, str) else choice)
        name = store(group, spec.name, plain(spec))
        self._specs[name] = spec
        return name

    def _data(self, content: Config, folders: Sequence[Path]) -> Config:
        """A file of `data.*` keys, which may or may not stand under `data:`."""
        defaults = {"defaults": content.pop("defaults", [])}
        return self._values(content if "data" in content else {"data": content}) | defaults

    def _values(self, values: Config) -> Config:
        """Checked and nested. A model's parameter that is given a value is no longer tuned."""
        layers, fixed = [], []
        for key, path, value in leaves(values):
            if key in ALIASES:
                key, path = ALIASES[key], tuple(ALIASES[key].split("."))
            if re.match(r"hydra(/|\.(launcher|sweeper|mode))", key):
                raise InputError(
                    f"{key} cannot be set here. Choose a launcher on the command line, and list "
                    "what to sweep over under `sweep:`, or with -m."
                )
            value = plain(value, bool(OWN_WORDS.match(key)) or exists(value))
            if path[0] != "hydra" and "${" not in str(value):
                value = checked(self.command.types, key, value)
            layers.append(nested(path, value))
            if path[0] == "model" and path[1] != "search":
                fixed.append(nested(["model", "search", path[1]], None))
        return merged(*fixed, *layers)
