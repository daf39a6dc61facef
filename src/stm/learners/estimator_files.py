"""Opening a scikit-learn estimator that came from someone else."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning
from skops.io import get_untrusted_types, load

from stm.errors import InputError

_TREE = "sklearn.tree._tree.Tree"


def load_estimator(path: Path, expected: type) -> Any:
    """Allow only what skops trusts, the class that the caller named, and sound trees."""
    allowed = {_TREE, f"{expected.__module__}.{expected.__qualname__}"}
    found = get_untrusted_types(file=path)
    if refused := sorted(set(found) - allowed):
        raise InputError(f"{path} holds types that are not safe to load: {', '.join(refused)}.")
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        estimator = load(path, trusted=found)  # The caller checks that it still works.
    for member in np.ravel(np.array(getattr(estimator, "estimators_", [estimator]), object)):
        if hasattr(member, "tree_") and not _is_sound(member.tree_, estimator.n_features_in_):
            raise InputError(f"{path} holds a damaged tree. Get the model again, or train again.")
    return estimator


def _is_sound(tree: Any, features: int) -> bool:
    """scikit-learn follows a tree's indices in C, without checking them."""
    if not 0 < tree.node_count <= tree.capacity:
        return False
    splits = np.flatnonzero(tree.children_left != -1)
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    in_tree = (children > splits) & (children < tree.node_count)
    return bool(in_tree.all() and np.isin(tree.feature[splits], np.arange(features)).all())
