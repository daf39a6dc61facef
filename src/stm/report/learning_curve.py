"""Accuracy against the amount of training data."""

from typing import TYPE_CHECKING

import pandas as pd

from stm.report.conditions import common_names

if TYPE_CHECKING:
    from stm.report.comparison import Section


def learning_curve(section: "Section") -> pd.DataFrame:
    """The section's metrics by `train_share`, and no rows unless that varies.

    `train_targets` is the mean over the folds and seeds.
    """
    names = common_names(section, apart_from="cv.train_share")
    models = pd.DataFrame(
        {
            "own": model.name,
            "model": names[model.name],
            "train_share": model.train_share,
            "train_targets": round(model.train_targets),
        }
        for model in map(section.models.__getitem__, section.singles)
    )
    models = models[: None if models["train_share"].nunique() > 1 else 0]
    scores = section.scores.metrics.rename(columns={"model": "own"})
    table = models.merge(scores).drop(columns=["own", "n", "positives", "reason"])
    return table.sort_values(["model", "train_share"], kind="stable", ignore_index=True)
