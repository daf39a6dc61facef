"""Opening a model of format 1, which has no checksums, so that it gives the risks that it gave."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from stm.learners.combined import Blend, Pair
from stm.learners.fitted import Model, numbers, saved_spec
from stm.learners.spec import ModelSpec
from stm.output import read_json

_PRETRAINED = "7d7766b60ad2a9096ca085f7c1876b0ff1d9d761362a84519f6e77bd6576867a"
"""Every adapted model of format 1 holds a copy of these weights."""
_ZEROS = 8


_CODE = {
    "logistic": "sklearn.linear_model.LogisticRegression",
    "stm_gnn_pretrained": "stm.format_1.pretrained.FirstPretrainedLearner",
}
"""The models whose names now stand for other code."""
_TRAINING = {
    "data_options",
    "rows",
    "weeks",
    "last_day",
    "stays",
    "columns",
    "ranges",
    "categories",
}


def open_format_1(
    content: dict[str, Any], folder: Path, own: ModelSpec | None, device: str
) -> tuple[Model, dict[str, Any]]:
    """The model, and model.json as it is written today."""
    training, models = content["training"], []
    if not content["members"] or (training and not training.keys() >= _TRAINING):
        raise ValueError("model.json lacks an entry")
    for number, member in enumerate(content["members"]):
        if member["fitted"]:
            _refuse_damage(folder / str(number), member, training)
        code = _CODE.get(member["built_in"])
        named = None if number or (own and own.target_name == code) else own
        spec = saved_spec(member, named)
        spec = replace(spec, target=code or spec.target, features=None, blend_with=None)
        models.append(Model.opened(spec, member, folder / str(number), device))
    model, *others = models
    for other in others:
        weight = numbers({"weight": content["members"][1]["weight"]})["weight"]
        model = replace(
            model, learner=Blend([model.spec, other.spec], device), state=Pair(model, other, weight)
        )
    content["settings"]["target"]["join_stays"] = False
    content["settings"]["calibration"] = {"daily": False}
    if training:
        training["data_options"]["cultures"] = []
        training["weeks"] = {
            f"{week}..{week}": counts for week, counts in training["weeks"].items()
        }
        # Which headers went unread is unknown, so the one that gives the labels must be there.
        training |= {"passed_over": ["result"], "conventions": {}, "screens": []}
    return model, content


def _refuse_damage(folder: Path, member: dict[str, Any], training: dict[str, Any]) -> None:
    if member["built_in"] == "stm_gnn_pretrained":
        digest = hashlib.sha256()
        for _, weights in sorted(load_file(folder / "weights.safetensors").items()):
            digest.update(weights.tobytes())
        if digest.hexdigest() != _PRETRAINED:
            raise ValueError("its weights are not those that were released")
        if training.get("rows") and not read_json(folder / "heads.json"):
            raise ValueError("heads.json is empty")
    elif member["built_in"]:
        for path in folder.glob("*.safetensors"):
            for name, weights in load_file(path).items():
                # Matrices start from random numbers, and training never leaves a run of zeros.
                is_matrix = weights.squeeze().ndim > 1 or name.endswith(("weight", "output"))
                zeros = np.convolve(weights.ravel() == 0, np.ones(_ZEROS)) if weights.size else [0]
                if not np.isfinite(weights).all() or (
                    is_matrix and max(zeros) >= min(_ZEROS, max(weights.size, 2))
                ):
                    raise ValueError(f"{name} is zeroed, or not a number")
