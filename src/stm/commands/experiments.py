"""From experiment files and the caller's own settings to jobs."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any

from stm.catalogue import GROUPS, is_file_name, merged, nested, read_config
from stm.errors import InputError, unknown
from stm.learners.spec import ModelSpec, model_spec
from stm.settings import Settings, settings_from

Config = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """One study. `data` holds the `data.*` keys."""

    data: Config
    spec: ModelSpec
    settings: Settings


@dataclass(frozen=True)
class Experiment:
    """An experiment file.

    Attributes:
        choices: the configs that it chooses, and the values of each key that it sweeps over.
        settings: the rest, with its model's parameters under `params`.
    """

    choices: dict[str, list[Any]]
    settings: Config

    @property
    def is_sweep(self) -> bool:
        return any(len(options) > 1 for options in self.choices.values())


def read_experiment(name: str | Path) -> Experiment:
    config = read_config("experiment", name)
    folder = Path(name).expanduser().parent
    choices: Config = {}
    inherited: Config = {}
    for default in config.pop("defaults", []):
        if isinstance(default, dict):
            choices |= {key.removeprefix("override ").strip("/"): v for key, v in default.items()}
        elif default != "_self_":
            base = read_experiment(_beside(folder, default))
            choices, inherited = choices | base.choices, merged(inherited, base.settings)
    for group in GROUPS:
        if isinstance(config.get(group), str):
            choices[group] = config.pop(group)
    if "model" in config:
        model = config.pop("model")
        if isinstance(model, list) or "_target_" in model:
            choices["model"] = model
        else:
            config["params"] = model
    choices |= config.pop("sweep", {})
    if any(key.startswith("hydra") for key in [*config, *choices]):
        raise InputError(
            f"{name} sets Hydra's own options. Give those on the command line, and list what to "
            "sweep over under `sweep:`."
        )
    return Experiment(
        {key: [_beside(folder, each) for each in several(v)] for key, v in choices.items()},
        merged(inherited, config),
    )


def read_data_config(name: str | Path) -> Config:
    """A file of `data.*` keys, which may or may not stand under `data:`."""
    config = read_config("data", name)
    return config if "data" in config else {"data": config}


def compose(experiment: str | Path | None, choices: Config, settings: Config) -> list[Config]:
    """Each job's config, as Hydra composes them from the same files for the command line."""
    chosen = read_experiment(experiment) if experiment is not None else Experiment({}, {})
    defaults = merged(*(d for d in read_config("", "config")["defaults"] if isinstance(d, dict)))
    options = {group: [defaults[group]] for group in ("model", "data", "protocol")}
    options |= chosen.choices | {key: several(value) for key, value in choices.items()}
    configs = []
    for values in product(*options.values()):
        job = dict(zip(options, values, strict=True))
        files = [read_config("protocol", job.pop("protocol")), read_data_config(job.pop("data"))]
        swept = (nested(key, value) for key, value in job.items())
        configs.append(merged(*files, chosen.settings, *swept, settings))
    return configs


def plan(configs: Sequence[Config]) -> list[Job]:
    """A parameter under `params` is fixed for each model that takes it, and some model must."""
    specs = [model_spec(config["model"]) for config in configs]
    given = [config.get("params") or {} for config in configs]
    taken = [_takes(spec, params) for spec, params in zip(specs, given, strict=True)]
    for name in sorted(set().union(*given) - set().union(*taken)):
        models = " or ".join(dict.fromkeys(spec.name for spec in specs))
        raise unknown(f"parameter of {models}", name, set().union(*taken))
    jobs = []
    for config, spec, params, names in zip(configs, specs, given, taken, strict=True):
        own = {name: value for name, value in params.items() if name in names}
        _refuse_wrong_types(spec, own)
        spec = model_spec(merged(spec.to_config() | {"_target_": spec.target}, own))
        fixed = {name: value for name, value in own.items() if name in spec.params}
        jobs.append(Job(config["data"], spec.pinned(fixed), settings_in(config)))
    return jobs


def settings_in(config: Mapping[str, Any]) -> Settings:
    """An experiment file's mistyped key is refused here."""
    others = ("data", "model", "params", "output_dir")
    return settings_from({key: value for key, value in config.items() if key not in others})


def several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _beside(folder: Path, name: Any) -> Any:
    """A file that an experiment names is looked for beside it first."""
    return str(folder / name) if is_file_name(name) and (folder / name).exists() else name


def _refuse_wrong_types(spec: ModelSpec, params: Mapping[str, Any]) -> None:
    for name, value in params.items():
        usual = spec.params.get(name)
        if isinstance(usual, int | float) and not isinstance(value, Real | None):
            raise InputError(f"model.{name} is '{value}'; it takes a value such as {usual}.")


def _takes(spec: ModelSpec, params: Mapping[str, Any]) -> set[str]:
    """The model's parameters. Its code is imported only if its file does not list all `params`."""
    names = {*spec.to_config(), *spec.search}
    if names >= set(params):
        return names
    learner = spec.learner()
    if hasattr(learner, "network"):
        from stm.learners.neural import TRAINING

        names |= set(TRAINING)
    if built := getattr(learner, "network", None) or getattr(learner, "estimator", None):
        accepted = inspect.signature(built).parameters
        open_ended = any(each.kind == each.VAR_KEYWORD for each in accepted.values())
        names |= set(params if open_ended else accepted) - {"in_channels"}
    return names
