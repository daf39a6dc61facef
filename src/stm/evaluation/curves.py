"""ROC, precision-recall, calibration, net-benefit and screening curves of bounded size.

A model with several seeds gets the mean of its seeds' curves, as it gets the mean of their metrics.
"""

from collections.abc import Callable, Sequence

import numpy as np

from stm.evaluation.bootstrap import Forecast
from stm.evaluation.metrics import Weight, chance_screened, counts_by_risk, places_in_lists

GRID = np.linspace(0, 1, 401)
Curve = Callable[[np.ndarray, np.ndarray, Weight], np.ndarray]


def over_seeds(curve: Curve, forecasts: Sequence[Forecast]) -> np.ndarray:
    """The curve's (x, y), averaged point by point."""
    return np.mean([curve(each.label, each.risk, each.weight) for each in forecasts], axis=0)


def roc(label: np.ndarray, risk: np.ndarray, weight: Weight = 1.0) -> np.ndarray:
    """Sensitivity against the false-positive rate, from the origin."""
    found, alarms = _from_the_top(label, risk, weight)
    sensitivity = np.interp(GRID, alarms / alarms[-1], found / found[-1])
    return np.stack([np.append(0, GRID), np.append(0, sensitivity)])


def precision_recall(label: np.ndarray, risk: np.ndarray, weight: Weight = 1.0) -> np.ndarray:
    """Precision at the first cut-off to reach each recall: the steps that AP sums."""
    found, alarms = _from_the_top(label, risk, weight)
    cut = np.searchsorted(found, np.maximum(GRID * found[-1], 1e-9))
    return np.stack([GRID, found[cut] / (found[cut] + alarms[cut])])


def screening(forecasts: Sequence[Forecast]) -> np.ndarray:
    """The share of the list's positives found, against the share of each day's list screened."""
    found = []
    for each in forecasts:
        listed = each.listed_on >= 0
        start, end = places_in_lists(each.listed_on[listed], each.risk[listed])
        cases = each.label[listed] == 1
        places, weight = (start[cases], end[cases]), each.weight[listed][cases]
        shares = weight / (weight.sum() or 1)
        found.append([chance_screened(places, share) @ shares for share in GRID])
    return np.stack([GRID, np.mean(found, axis=0)])


def net_benefit(label: np.ndarray, risk: np.ndarray, weight: Weight = 1.0) -> np.ndarray:
    """Hits less false alarms, weighted by the threshold's odds, per target."""
    threshold = GRID[:-1]
    found, alarms = _from_the_top(label, risk, weight)
    cut = np.searchsorted(np.unique(-risk), -threshold, side="right")
    benefit = found[cut] - alarms[cut] * threshold / (1 - threshold)
    return np.stack([threshold, benefit / (found[-1] + alarms[-1])])


def reliability(label: np.ndarray, risk: np.ndarray, weight: Weight = 1.0) -> np.ndarray:
    """The share positive against the mean risk, in 3 to 10 equal bins. Ties are shared out."""
    found, alarms = _from_the_top(label, risk, weight)
    screened = found + alarms
    expected = np.append(0, np.cumsum(np.unique(risk)[::-1] * np.diff(screened)))
    edges = np.linspace(0, screened[-1], np.clip(len(label) // 40, 3, 10) + 1)
    totals = [np.diff(np.interp(edges, screened, total)) for total in (expected, found)]
    return np.stack(totals)[:, ::-1] / edges[1]


def _from_the_top(
    label: np.ndarray, risk: np.ndarray, weight: Weight = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    positive, negative = counts_by_risk(label, risk, weight)
    return np.append(0, positive.cumsum()), np.append(0, negative.cumsum())
