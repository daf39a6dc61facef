"""CatBoost, on one thread and writing no files of its own."""

from pathlib import Path
from typing import Any

import numpy as np
from catboost import CatBoostClassifier, CatBoostError
from numpy.typing import NDArray

from stm.arrays import Floats
from stm.learners.tabular import Fitted, TabularLearner


class CatBoostLearner(TabularLearner):
    refusals = (CatBoostError, TypeError)

    def __init__(self, device: str = "cpu") -> None:
        super().__init__(CatBoostClassifier, device)

    def logits(self, fitted: Fitted, x: NDArray[np.float32]) -> Floats:
        if fitted.estimator is None:
            return super().logits(fitted, x)
        return fitted.estimator.predict(x, prediction_type="RawFormulaVal", thread_count=1)

    def _build(self, params: dict[str, Any], rows: int) -> Any:
        return CatBoostClassifier(
            thread_count=1, allow_writing_files=False, verbose=False, **params
        )

    def _save_estimator(self, estimator: Any, stem: Path) -> None:
        estimator.save_model(str(stem.with_suffix(".json")), format="json")

    def _load_estimator(self, stem: Path) -> Any:
        return CatBoostClassifier().load_model(str(stem.with_suffix(".json")), format="json")
