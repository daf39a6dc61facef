import numpy as np
import pytest
from scipy.special import expit

from stm.study.calibration import calibrate


def drawn(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(-1.5, 1.2, rows)
    return truth, (rng.random(rows) < expit(truth)).astype(float)


def test_an_overconfident_and_shifted_model_is_put_right():
    truth, labels = drawn(4000)
    calibration = calibrate(3 * truth + 2, labels, 0.5)
    assert np.abs(calibration.risk(3 * truth + 2) - expit(truth)).mean() < 0.015
    assert calibration.threshold == pytest.approx(labels.mean(), abs=0.005)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_rows_leave_a_calibrated_model_nearly_alone(seed):
    truth, labels = drawn(60, seed)
    assert np.abs(calibrate(truth, labels, 0.5).risk(truth) - expit(truth)).max() < 0.04


def test_the_ranking_is_never_reversed():
    truth, labels = drawn(2000)
    assert calibrate(-truth, labels, 0.5).slope > 0
