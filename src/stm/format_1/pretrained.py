"""The first pretrained model, which had inputs of its own and no model of hidden carriage."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import safe_open

from stm.arrays import Floats
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import NodeFeatures
from stm.data.targets.task import Task
from stm.format_1.inputs import GROUPS, pretrained_features
from stm.learners.pretrained import PretrainedLearner
from stm.learners.pretrained_weights import Pretrained


class FirstPretrainedLearner(PretrainedLearner):
    levels = 3.0

    def view(self, task: Task, params: Mapping[str, Any]) -> NodeFeatures:
        return task.view(pretrained_features)

    def feature_group(self, task: Task, feature: str) -> str:
        if "." in feature or feature == "condition":
            return feature
        return next(group for group, pattern in GROUPS.items() if re.search(pattern, feature))

    def _weights(self, path: Path) -> Pretrained:
        with safe_open(path, "pt") as file:
            card = json.loads(file.metadata()["card"])
        as_they_are = Encoder(dict.fromkeys(card["features"], (0.0, 1.0)), [], {})
        return Pretrained.from_file(path, as_they_are, card["shape"])

    def _outputs(
        self, pretrained: Pretrained, features: pd.DataFrame, output: Floats, embedding: Any
    ) -> tuple[Floats, Any]:
        inner = np.hstack([features[pretrained.encoder.names], embedding], dtype=np.float32)
        return output.astype(np.float64), inner

    def _standing(self, features: pd.DataFrame) -> Floats:
        names = ["last_result_positive", "last_result_negative", "result_pending"]
        positive, negative, pending = features[names].to_numpy(np.float64).T
        return np.c_[(1 - positive - negative) * (1 - pending), negative, positive]
