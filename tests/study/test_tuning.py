import numpy as np
import pytest

from stm.data import build_task, simulate
from stm.data.targets.folds import outer_folds
from stm.learners.learner import Validation
from stm.learners.spec import ModelSpec
from stm.learners.tuning import tune
from stm.settings import settings_from


class Bowl:
    """Its loss grows with the distance of `x` from `best`."""

    parts = ()

    def __init__(self, best):
        self.best = best

    def validate(self, signs, trials):
        return [Validation(signs * (2 - 4 * abs(t.params["x"] - self.best)), t) for t in trials]


def tried(best, default=0.5, **tuning):
    task = build_task(simulate("unit", days=60).cohort, settings_from({"tuning": tuning}))
    fold = outer_folds(task)[-1]
    signs = 2 * task.rows["label"].to_numpy()[fold.validated] - 1
    spec = ModelSpec("bowl", Bowl, {"x": default}, {"x": {"low": 0.0, "high": 1.0}})
    return tune(task, fold, spec, Bowl(best), signs).trials["x"].to_numpy()


def test_by_default_later_trials_learn_from_earlier_ones():
    low, high = tried(0.1), tried(0.9)
    np.testing.assert_array_equal(low[:7], high[:7])
    assert np.median(low[7:]) < 0.4 < 0.6 < np.median(high[7:])


@pytest.mark.parametrize("default", [0.5, 7.0])
def test_the_first_trial_counts_so_that_the_second_batch_learns(default):
    low, high = (tried(best, default, trials=10, batch=5) for best in (0.1, 0.9))
    assert low[0] == default
    assert (low[5:] != high[5:]).any()
