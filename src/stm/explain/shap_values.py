"""SHAP values of the classic models, each by the most exact method that suits it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from stm.arrays import Floats, Ints
from stm.data.features.encoder import Encoder, as_numbers
from stm.data.graphs.snapshot_graph import NODE_TYPES
from stm.data.privacy import LEAST_PATIENTS, patients_of
from stm.errors import import_extra
from stm.explain.scored_rows import ScoredRows
from stm.learners.tabular import Fitted, TabularLearner, of_part

MAX_ROWS = 500
MAX_KERNEL_ROWS = 100
KERNEL_BACKGROUND = 16


@dataclass(frozen=True, eq=False)
class Shap:
    """One node type's values. A target's `base` and `values` add up to its model's output.

    Attributes:
        values: by `target_id` and encoded feature; 0 where a fold's model lacks the feature.
        features: the same shape: the values of the features themselves.
        scale: of the output before calibration: "log-odds" or "probability".
    """

    node_type: str
    values: pd.DataFrame
    features: pd.DataFrame
    base: pd.Series
    scale: str
    method: str

    @property
    def importance(self) -> pd.Series:
        """Each feature's mean absolute value, largest first."""
        return self.values.abs().mean().sort_values(ascending=False, kind="stable")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each target and feature."""
        long = pd.DataFrame({"value": self.features.stack(), "shap": self.values.stack()})
        long = long.rename_axis(["target_id", "feature"]).reset_index()
        base = long["target_id"].map(self.base)
        return long.assign(base=base, scale=self.scale, node_type=self.node_type)


def shap_values(scored: ScoredRows, seed: int = 0) -> list[Shap]:
    """Empty unless the model is a classic one, alone: a blend's parts do not explain the blend."""
    models = [predictor.model for predictor, _ in scored.parts]
    if not all(isinstance(model.learner, TabularLearner) for model in models):
        return []
    random, found = np.random.default_rng(seed), []
    for name in NODE_TYPES[:2]:
        parts = [
            (fitted, rows[of_part(scored.task, rows, name)])
            for model, (_, rows) in zip(models, scored.parts, strict=True)
            if (fitted := model.state and model.state.get(name, model.state.get("all")))
            and fitted.estimator is not None
        ]
        if any(len(rows) for _, rows in parts):
            found.append(_of_node_type(scored, name, parts, random))
    return found


def _table(scored: ScoredRows) -> Any:
    return scored.parts[0][0].model.learner.view(scored.task, {})


def _of_node_type(
    scored: ScoredRows, name: str, parts: list[tuple[Fitted, Ints]], random: np.random.Generator
) -> Shap:
    attribute, method, scale, most = _method(parts[0][0].estimator)
    sample = random.permutation(np.concatenate([rows for _, rows in parts]))[:most]
    table = _table(scored).set_axis(scored.task.rows["target_id"])
    values, features, bases = [], [], []
    for fitted, rows in parts:
        own, encoder = table.iloc[np.intersect1d(rows, sample)], fitted.encoder
        if not len(own):
            continue
        x, background = (encoder.transform(of).astype(float) for of in (own, table.iloc[sample]))
        shares, base = attribute(fitted.estimator, x, background)
        shares = shares @ np.eye(len(encoder.names))[encoder.sources]
        x = Encoder.transform(encoder, own).astype(float)
        values.append(pd.DataFrame(shares, own.index, encoder.names))
        bases.append(pd.Series(base, own.index))
        unscaled = own.reindex(columns=list(encoder.numbers))
        for column, feature in enumerate(unscaled):
            x[:, column] = as_numbers(unscaled[feature])
        features.append(pd.DataFrame(x, own.index, encoder.names))
    pooled = pd.concat(values).fillna(0.0)
    shown = pd.concat(features)
    rare = _rare(scored, [fitted.encoder for fitted, _ in parts])
    pooled, shown = (_with_rare_pooled(each, rare) for each in (pooled, shown))
    return Shap(name, pooled, shown, pd.concat(bases), scale, method)


def _with_rare_pooled(table: pd.DataFrame, rare: dict[str, list[str]]) -> pd.DataFrame:
    sums = [
        table.filter(names).sum(axis=1).rename(f"{source}: rare values")
        for source, names in rare.items()
    ]
    hidden = [name for names in rare.values() for name in names]
    return pd.concat([table.drop(columns=hidden, errors="ignore"), *sums], axis=1)


def _rare(scored: ScoredRows, encoders: list[Encoder]) -> dict[str, list[str]]:
    """The categories, by column, that fewer than five of these patients share. A model that was
    saved in format 1 can hold their names."""
    table = _table(scored)
    rare: dict[str, list[str]] = {}
    for encoder in encoders:
        for column, values in encoder.categories.items():
            found = encoder.category_of(column, table.reindex(columns=[column])[column])
            patients = patients_of(pd.Series(found), scored.task.owners)
            few = [
                f"{column}: {v}"
                for k, v in enumerate(values)
                if patients.get(k, 0) < LEAST_PATIENTS
            ]
            if few and column not in ("subject", "cleaning"):
                rare[column] = [*rare.get(column, []), *few]
    return {column: sorted(set(names)) for column, names in rare.items()}


def _method(estimator: Any) -> tuple[Any, str, str, int]:
    if isinstance(estimator, LogisticRegression):
        return _linear, "linear SHAP (exact)", "log-odds", MAX_ROWS
    if type(estimator).__module__.startswith("catboost"):
        return _catboost, "tree SHAP (exact)", "log-odds", MAX_ROWS
    if isinstance(
        estimator, RandomForestClassifier | ExtraTreesClassifier | DecisionTreeClassifier
    ):
        return _trees, "tree SHAP (exact)", "probability", MAX_ROWS
    return _kernel, "kernel SHAP (an estimate)", "probability", MAX_KERNEL_ROWS


def _linear(estimator: Any, x: Floats, background: Floats) -> tuple[Floats, Any]:
    centre, slopes = background.mean(axis=0), estimator.coef_[0]
    return (x - centre) * slopes, estimator.intercept_[0] + centre @ slopes


def _catboost(estimator: Any, x: Floats, background: Floats) -> tuple[Floats, Any]:
    from catboost import Pool

    found = estimator.get_feature_importance(Pool(x), type="ShapValues", thread_count=1)
    return found[:, :-1], found[:, -1]


def _trees(estimator: Any, x: Floats, background: Floats) -> tuple[Floats, Any]:
    explainer = import_extra("shap", "explain").TreeExplainer(estimator)
    return explainer.shap_values(x)[..., 1], explainer.expected_value[1]


def _kernel(estimator: Any, x: Floats, background: Floats) -> tuple[Floats, Any]:
    explainer = import_extra("shap", "explain").KernelExplainer(
        lambda rows: estimator.predict_proba(rows)[:, 1], background[:KERNEL_BACKGROUND]
    )
    # shap draws its coalitions from numpy's global generator, which is the caller's too.
    state = np.random.get_state()
    np.random.seed(0)
    try:
        coalitions = 4 * x.shape[1] + 128
        values = explainer.shap_values(x, nsamples=coalitions, l1_reg=False, silent=True)
    finally:
        np.random.set_state(state)
    return values, explainer.expected_value
