import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from stm.learners.ridge import OffsetRidge


@pytest.mark.parametrize("seed", range(6))
def test_it_finds_the_optimum_even_from_a_confidently_wrong_offset(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(300, 5))
    labels = (rng.random(300) < expit(design[:, 0] - 1)).astype(float)
    offset, spreads = rng.normal(-1, 1 + seed / 2, 300), rng.uniform(0.02, 0.6, (2, 5))

    def loss(weights, spread):
        z = offset + design @ weights
        return (np.logaddexp(0, z) - labels * z).sum() + ((weights / spread) ** 2).sum() / 2

    expected = [minimize(loss, np.zeros(5), (spread,)).x for spread in spreads]
    found = OffsetRidge(design, offset, labels).solve(spreads)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_with_no_rows_or_no_spread_nothing_moves():
    assert not OffsetRidge(np.zeros((0, 3)), np.zeros(0), np.zeros(0)).solve(np.ones((1, 3))).any()
    assert not OffsetRidge(np.ones((9, 3)), np.zeros(9), np.ones(9)).solve(np.zeros((1, 3))).any()


def test_only_a_column_that_the_offset_is_clearly_wrong_about_gets_a_wider_prior():
    # At even odds, 100 rows give information 25 (plus 1); the first column's score is 50.
    labels = np.arange(100) % 2.0
    design = np.c_[2 * labels - 1, np.repeat([1.0, -1.0], 50)]
    widened = OffsetRidge(design, np.zeros(100), labels).widened(np.full((1, 2), 0.1), True)
    np.testing.assert_allclose(widened, [[np.sqrt(0.01 + (50**2 / 26 - 14) / 26), 0.1]])
