"""`stm pretrain`: a snapshot network of the user's own, on the default model's corpus."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Any

import yaml

from stm.catalogue import find, names
from stm.errors import InputError
from stm.learners.network import NetworkLearner
from stm.learners.neural import TRAINING
from stm.learners.spec import ModelSpec, model_spec
from stm.output import write_text
from stm.settings import Settings
from stm.study.pretraining import Recipe, corpus
from stm.study.pretraining import pretrain as fit_on_corpus
from stm.study.run_folder import claim, output_folder
from stm.terminal import Terminal
from stm.training.policy import Policy


@dataclass(frozen=True)
class Pretraining:
    """Attributes:
    model: what `stm.train` takes. In the shell, give it `output_dir`/model.yaml.
    """

    model: ModelSpec
    output_dir: Path

    def __repr__(self) -> str:
        return f"Pretraining of {self.model.name}, in {self.output_dir}"


def pretrain(
    network: str | Path | Any,
    output_dir: str | Path | None = None,
    *,
    hospitals: int = Recipe.hospitals,
    epochs: int = Recipe.epochs,
    learning_rate: float = Recipe.learning_rate,
    seed: int = Recipe.seed,
    jobs: int = -1,
    progress: bool = True,
) -> Pretraining:
    """Pretrain a snapshot network as the default model was, so that they meet on equal terms.

    Args:
        network: a packaged network, or the path of your model's file. From Python, also a class or
            a mapping.
        output_dir: for the weights, and a model.yaml that adapts them as the default's are.
        hospitals: how many simulated cohorts to learn from.
        epochs: passes over them.
        learning_rate: at its peak.
        seed: for the cohorts and the weights. The default gives the default model's cohorts.
        jobs: processes that simulate; -1 is one for each core.
        progress: whether to show it.

    Examples:
        >>> import stm
        >>> stm.pretrain("gat", hospitals=2, epochs=1, jobs=1, progress=False).model.name
        'gat_pretrained'
    """
    Settings(seed=seed, jobs=jobs), Policy(learning_rate, epochs=epochs)  # These check the values.
    if hospitals < 2:
        raise InputError(f"hospitals is {hospitals}; it must be at least 2.")
    spec = model_spec(network)
    if type(learner := spec.learner()) is not NetworkLearner:
        raise InputError(
            f"{spec.name} cannot be pretrained. Give a stm.models.SnapshotNetwork that has no "
            "`forward` of its own, and no blend_with, fed_by or pretrained in its file."
        )
    shape = {name: value for name, value in spec.params.items() if name not in TRAINING}
    recipe = Recipe(seed=seed, hospitals=hospitals, epochs=epochs, learning_rate=learning_rate)
    learner.try_out(shape)
    folder, say = output_folder(output_dir, "pretrain"), Terminal(True, not progress).say
    with claim(folder, {"model": spec.to_config(), "recipe": vars(recipe)}):
        say(f"Simulating {hospitals:,} cohorts")
        trained = fit_on_corpus(*corpus(recipe, jobs), recipe, learner.network, shape, say)
        # With the checksum in its name, no run is resumed with other weights.
        weights = f"weights-{trained.checksum[:12]}.safetensors"
        trained.save(folder / weights)
        config = _config(spec) | {"pretrained": weights}
        if isinstance(network, str | Path):  # Its file also tells where its class is.
            base = network if network in names("model") else find("model", network).resolve()
            config = {"defaults": [str(base)]} | config
        write_text(
            yaml.safe_dump(config, sort_keys=False, allow_unicode=True), folder / "model.yaml"
        )
    config.pop("defaults", None)
    here = {"_target_": spec.target, "pretrained": str(folder / weights)}
    return Pretraining(model_spec(config | here), folder)


def _config(spec: ModelSpec) -> dict[str, Any]:
    default, name = model_spec("stm_gnn_pretrained"), f"{spec.name}_pretrained"
    return default.to_config() | {
        "_target_": spec.target_name,
        "name": name + "_again" * (name == default.name),
        "description": f"The transmission model, corrected by a pretrained {spec.name}",
        "features": spec.features,
        "search": dict.fromkeys(spec.search) | default.search,
    }


def show(result: Pretraining) -> None:
    file = quote(str(result.output_dir / "model.yaml"))
    Terminal().say(f"Next: stm train experiment=benchmark +model={file}")
