"""A model as its config file describes it."""

import inspect
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from stm.catalogue import find as find_file
from stm.catalogue import names, read_config
from stm.data.options import listed
from stm.errors import InputError, unknown
from stm.learners.learner import Learner
from stm.named import find

_RESERVED = (
    "name",
    "description",
    "family",
    "variant_of",
    "search",
    "features",
    "blend_with",
    "fed_by",
    "pretrained",
)


@dataclass(frozen=True)
class ModelSpec:
    """Attributes:
    target: a `Learner`, a `torch.nn.Module` or a scikit-learn classifier, or its dotted name.
    search: for each tuned parameter, `{low, high, log}` or `{choices}`.
    variant_of: the model that this one is an ablation or a control of.
    features: the blocks that it takes, if not the usual ones.
    blend_with: a model that the inner folds may mix in.
    fed_by: a model whose log-odds are one more feature.
        pretrained: for a snapshot network, the weights that `stm pretrain` wrote.
    """

    name: str
    target: Any
    params: dict[str, Any] = field(default_factory=dict)
    search: dict[str, Any] = field(default_factory=dict)
    description: str = ""
    family: str = "own"
    variant_of: str | None = None
    features: Sequence[str] | None = None
    blend_with: str | None = None
    fed_by: str | None = None
    pretrained: str | None = None

    @property
    def target_name(self) -> str:
        target = self.target
        return target if isinstance(target, str) else f"{target.__module__}.{target.__qualname__}"

    @property
    def built_in(self) -> str | None:
        """A packaged model with the same code, by whose name a saved model can be loaded."""
        candidates = sorted(
            names("model"), key=lambda name: -len(name) * self.name.startswith(name)
        )
        return next(
            (name for name in candidates if model_spec(name).target == self.target_name), None
        )

    def to_config(self) -> dict[str, Any]:
        described = {key: getattr(self, key) for key in _RESERVED}
        return {"_target_": self.target_name, **described, **self.params}

    def named(self, name: str) -> "ModelSpec":
        return replace(self, name=name)

    def pinned(self, params: Mapping[str, Any]) -> "ModelSpec":
        """With these parameters fixed, and so no longer tuned."""
        search = {name: space for name, space in self.search.items() if name not in params}
        return replace(self, params={**self.params, **params}, search=search)

    def learner(self, device: str = "cpu") -> Learner[Any, Any]:
        if self.blend_with or self.fed_by:
            from stm.learners.combined import Blend, Stack

            if self.fed_by and not self.blend_with:
                return Stack([model_spec(self.fed_by), replace(self, fed_by=None)], device)
            alone = replace(
                self,
                name=f"{self.name}_{'network' if self.family == 'neural' else 'alone'}",
                description="The same, with no blend",
                variant_of=self.name,
                blend_with=None,
            )
            return Blend([alone, model_spec(str(self.blend_with))], device)
        learner = self._plain_learner(device)
        if self.features is not None:
            learner.features = tuple(map(str, listed(self.features)))
        return learner

    def _plain_learner(self, device: str) -> Learner[Any, Any]:
        target = find("_target_", self.target, {}) if isinstance(self.target, str) else self.target
        if self.pretrained:
            from stm.learners.pretrained import PretrainedLearner

            return PretrainedLearner(device, target, self.pretrained)
        if isinstance(target, type) and issubclass(target, Learner):
            return target(device=device)
        if hasattr(target, "predict_proba"):
            from stm.learners.tabular import TabularLearner

            self._check_params(target)
            return TabularLearner(target, device)
        return self._torch_learner(target, device)

    def _torch_learner(self, target: Any, device: str) -> Learner[Any, Any]:
        from torch.nn import Module

        from stm.learners.module import ModuleLearner
        from stm.learners.network import NetworkLearner
        from stm.learners.neural import TRAINING
        from stm.models.snapshot_network import SnapshotNetwork

        if not (isinstance(target, type) and issubclass(target, Module)):
            raise InputError(
                f"'{self.target_name}' is not a model class. Give a scikit-learn classifier with "
                "predict_proba, a torch.nn.Module, or a stm.learners.learner.Learner."
            )
        self._check_params(target, *TRAINING)
        # A subclass with a `forward` of its own would be bypassed by the waves.
        in_waves = target.forward is SnapshotNetwork.forward
        return (NetworkLearner if in_waves else ModuleLearner)(target, device)

    def _check_params(self, target: Any, *also: str) -> None:
        accepted = inspect.signature(target).parameters
        if all(each.kind != each.VAR_KEYWORD for each in accepted.values()):
            for name in sorted({*self.params, *self.search} - {*accepted, *also}):
                raise unknown(
                    f"parameter of {self.name}", name, {*accepted, *also} - {"in_channels"}
                )


def model_spec(model: "str | Path | type | Mapping[str, Any] | ModelSpec") -> ModelSpec:
    """From a packaged name, a YAML file, a class, or a mapping like that in a config file."""
    if isinstance(model, ModelSpec):
        return model
    if isinstance(model, type):
        return ModelSpec(model.__name__, model)
    config = deepcopy(_packaged(model)) if model in names("model") else _inherited(model)
    if "_target_" not in config:
        raise InputError("A model's config needs a _target_, such as my_module.MyModel.")
    target = config.pop("_target_")
    described = {key: config.pop(key) for key in _RESERVED if key in config}
    described.setdefault("name", getattr(target, "__name__", str(target).rpartition(".")[2]))
    search = {name: space for name, space in (described.pop("search", None) or {}).items() if space}
    for name, space in search.items():
        if not isinstance(space, Mapping) or not (
            "choices" in space or {"low", "high"} <= set(space)
        ):
            raise InputError(
                f"model.search.{name} is {space}. "
                "Write {low: 0.01, high: 1.0, log: true} or {choices: [8, 16]}."
            )
    return ModelSpec(target=target, params=config, search=search, **described)


def _inherited(model: str | Path | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(model, Mapping):
        config, folder = dict(model), Path()
    else:
        path = find_file("model", model)
        config, folder = {"name": path.stem, **read_config(path)}, path.parent
    if config.get("pretrained"):
        config["pretrained"] = str((folder / Path(config["pretrained"]).expanduser()).resolve())
    if "defaults" not in config:
        return config
    from stm.composer import model_with_bases  # Hydra is slow to import, and few models need it.

    return model_with_bases(config, folder)


_packaged = cache(_inherited)
