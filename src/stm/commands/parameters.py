"""The `model.*` options, which in a sweep are for each model that takes them."""

import inspect
from collections.abc import Iterable, Sequence
from numbers import Real

from stm.composer import plain
from stm.errors import InputError, unknown
from stm.keys import Config
from stm.learners.spec import ModelSpec, model_spec


def fix_parameters(jobs: Sequence[Config]) -> None:
    """Give each job's `model` those of its composed `params` that it takes. Some model must."""
    taken = [_takes(job["model"], job["params"]) for job in jobs]
    for name in sorted(set().union(*(job["params"] for job in jobs)) - set().union(*taken)):
        models = " or ".join(dict.fromkeys(job["model"].name for job in jobs))
        raise unknown(f"parameter of {models}", name, set().union(*taken))
    for job, names in zip(jobs, taken, strict=True):
        spec, config = job["model"], {k: v for k, v in job["params"].items() if k in names}
        for name, usual in (spec.params | {"_target_": spec.target}).items():
            value = config.get(name)
            if isinstance(usual, int | float) and not isinstance(value, Real | None):
                raise InputError(f"model.{name} is '{value}'; it takes a value such as {usual}.")
            if name in config and value == plain(spec)[name]:
                config[name] = usual  # It may be a class or a tuple, which no config holds.
        job["model"] = model_spec(config)


def _takes(spec: ModelSpec, params: Iterable[str]) -> set[str]:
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
