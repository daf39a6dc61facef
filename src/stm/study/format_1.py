"""All that only models saved in format 1 need. They have no checksums."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from stm.output import read_json

_PRETRAINED = "7d7766b60ad2a9096ca085f7c1876b0ff1d9d761362a84519f6e77bd6576867a"
"""Every adapted model of format 1 holds a copy of these weights."""
_ZEROS = 8


def upgrade(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """model.json as it is written today, with settings that keep the model's risks."""
    for number, member in enumerate(content["members"]):
        if member["fitted"]:
            _refuse_damage(folder / str(number), member, content["training"])
    content["settings"]["target"]["join_stays"] = False
    if training := content["training"]:
        training["weeks"] = {
            f"{week}..{week}": counts for week, counts in training["weeks"].items()
        }
        # Which headers went unread is unknown, so the one that gives the labels must be there.
        training |= {"passed_over": ["result"], "conventions": {}, "screens": []}
    return content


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
