"""A model's mean gain over several cohorts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stm.evaluation.metrics import METRICS
from stm.evaluation.resampling import interval
from stm.evaluation.scores import Scores


def mean_gain(pairs: Sequence[tuple[Scores, str, str]]) -> pd.DataFrame:
    """The mean of paired differences by stratum and metric, over the cohorts that define them.

    Each cohort counts equally. Its subjects are resampled by themselves, so the interval is for
    these cohorts; `lowest` and `highest` show how much they differ.

    Args:
        pairs: for each cohort, its scores and its names for the model and the reference.
    """
    resamples, tables = min(scores.draws[model].shape[-1] for scores, model, _ in pairs), []
    for stratum in dict.fromkeys(name for scores, _, _ in pairs for name in scores.aligned.strata):
        gains, draws = [], []
        for scores, model, reference in pairs:
            if stratum in scores.aligned.strata:
                k = list(scores.aligned.strata).index(stratum)
                gains.append(scores.values[model][k] - scores.values[reference][k])
                draws.append((scores.draws[model][k] - scores.draws[reference][k])[:, :resamples])
        each = pd.DataFrame(gains)
        defined = each.notna().to_numpy()[..., None]
        low, high = interval(np.where(defined, draws, 0).sum(0) / np.maximum(defined.sum(0), 1))
        table = {"stratum": stratum, "metric": METRICS, "difference": each.mean()}
        table |= {"ci_low": low, "ci_high": high, "cohorts": each.count()}
        tables.append(pd.DataFrame(table | {"lowest": each.min(), "highest": each.max()}))
    return pd.concat(tables).query("cohorts > 0 and metric != 'coverage'")
