"""k nearest neighbours, whose fitted model is the training rows themselves."""

from pathlib import Path
from typing import Any

from sklearn.neighbors import KNeighborsClassifier

from stm.errors import InputError
from stm.learners.tabular import TabularLearner


class KNNLearner(TabularLearner):
    def __init__(self, device: str = "cpu") -> None:
        super().__init__(KNeighborsClassifier, device)

    def _build(self, params: dict[str, Any], rows: int) -> Any:
        keep = params.pop("save_rows", False)
        params["n_neighbors"] = min(params.get("n_neighbors", 5), rows)
        estimator = KNeighborsClassifier(algorithm="brute", **params)
        estimator.save_rows = keep
        return estimator

    def _save_estimator(self, estimator: Any, stem: Path) -> None:
        if estimator.save_rows:
            super()._save_estimator(estimator, stem)

    def _load_estimator(self, stem: Path) -> Any:
        if not stem.with_suffix(".skops").exists():
            raise InputError(
                "A fitted knn holds patients' rows, so it is saved only on request. "
                "Train again with model.save_rows=true."
            )
        return super()._load_estimator(stem)
