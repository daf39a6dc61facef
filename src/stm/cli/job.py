"""A composed config, taken apart for the commands."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stm.cli.overrides import GROUPS
from stm.errors import unknown
from stm.settings import Settings, settings_from

if TYPE_CHECKING:
    from stm.learners.spec import ModelSpec

_SETTINGS = tuple(each.name for each in fields(Settings))
_SAVED = ("run", "model", "data", "device", "jobs", "output_dir")
_KEYS = {
    "train": (*GROUPS, *_SETTINGS, "output_dir"),
    "check": (*GROUPS, *_SETTINGS, "output_dir"),
    "predict": (*_SAVED, "as_of", "seed"),
    "evaluate": _SAVED,
    "explain": (*_SAVED, "as_of", "patient", "top", "seed"),
    "report": ("runs", "resamples", "ensembles", "output_dir"),
    "simulate": ("data", "seed", "output_dir", "transfers", "chart_events", "random_cultures"),
}


def refuse_unknown_keys(command: str, keys: Iterable[str]) -> None:
    for key in keys:
        if key.partition(".")[0] not in _KEYS[command]:
            raise unknown(f"option of stm {command}", key.partition(".")[0], set(_KEYS[command]))


@dataclass(frozen=True)
class Job:
    """Attributes:
    typed: the keys that were given on the command line.
    sweep: the folder of the sweep that this job is part of.
    """

    config: dict[Any, Any]
    typed: tuple[str, ...]
    sweep: Path | None = None

    @classmethod
    def of(cls, config: dict[Any, Any], typed: tuple[str, ...], sweep: Path | None = None) -> "Job":
        for key, name, value in config.pop("named", {}).values():
            config["data"].setdefault(key.removeprefix("data."), {})[name] = value
        return cls(config, typed, sweep)

    def given(self, *keys: str) -> dict[str, Any]:
        return {key: self.config[key] for key in keys if self.config.get(key) is not None}

    def was_typed(self, group: str) -> bool:
        return any(key.partition(".")[0] == group for key in self.typed)

    @property
    def settings(self) -> Settings:
        """An experiment file's mistyped key is refused here."""
        other = {key for keys in _KEYS.values() for key in keys} - set(_SETTINGS) | {"sweep"}
        return settings_from({key: value for key, value in self.config.items() if key not in other})

    @property
    def model(self) -> "ModelSpec":
        from stm.learners.spec import model_spec

        spec = model_spec(self.config["model"])
        return spec.pinned(
            {name: value for name, value in spec.params.items() if f"model.{name}" in self.typed}
        )
