"""ROC, precision-recall, calibration, net-benefit and screening curves of bounded size.

A model with several seeds gets the mean of its seeds' curves, as it gets the mean of their metrics.
"""

from collections.abc import Callable, Sequence

import numpy as np

from stm.evaluation.bootstrap import Forecast
from stm.evaluation.metrics import chance_screened, counts_by_risk, places_in_lists

GRID = np.linspace(0, 1, 401)
Curve = Callable[[np.ndarray, np.ndarray], np.ndarray]


def over_seeds(curve: Curve, forecasts: Sequence[Forecast]) -> np.ndarray:
    """The curve's (x, y), averaged point by point."""
    return np.mean([curve(each.label, each.risk) for each in forecasts], axis=0)


def roc(label: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Sensitivity against the false-positive rate, from the origin."""
    found, alarms = _from_the_top(label, risk)
    sensitivity = np.interp(GRID, alarms / alarms[-1], found / found[-1])
    return np.stack([np.append(0, GRID), np.append(0, sensitivity)])


def precision_recall(label: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Precision at the first cut-off to reach each recall: the steps that AP sums."""
    found, alarms = _from_the_top(label, risk)
    cut = np.searchsorted(found, np.maximum(GRID * found[-1], 0.5))
    return np.stack([GRID, found[cut] / (found[cut] + alarms[cut])])


def screening(forecasts: Sequence[Forecast]) -> np.ndarray:
    """The share of the list's positives found, against the share of each day's list screened."""
    found = []
    for each in forecasts:
        listed = each.listed_on >= 0
        start, end = places_in_lists(each.listed_on[listed], each.risk[listed])
        cases = each.label[listed] == 1
        places = start[cases], end[cases]
        found.append([chance_screened(places, share).sum() / max(cases.sum(), 1) for share in GRID])
    return np.stack([GRID, np.mean(found, axis=0)])


def net_benefit(label: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """Hits less false alarms, weighted by the threshold's odds, per target."""
    threshold = GRID[:-1]
    hits, alarms = (
        len(risks) - np.searchsorted(np.sort(risks), threshold)
        for risks in (risk[label == 1], risk[label == 0])
    )
    return np.stack([threshold, (hits - alarms * threshold / (1 - threshold)) / len(label)])


def reliability(label: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """The share positive against the mean risk, in 3 to 10 equal bins. Ties are shared out."""
    found, alarms = _from_the_top(label, risk)
    screened = found + alarms
    expected = np.append(0, np.cumsum(np.unique(risk)[::-1] * np.diff(screened)))
    edges = np.linspace(0, len(label), np.clip(len(label) // 40, 3, 10) + 1)
    totals = [np.diff(np.interp(edges, screened, total)) for total in (expected, found)]
    return np.stack(totals)[:, ::-1] / edges[1]


def _from_the_top(label: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    positive, negative = counts_by_risk(label, risk)
    return np.append(0, positive.cumsum()), np.append(0, negative.cumsum())
