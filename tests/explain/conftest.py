import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.data.targets.folds import outer_folds
from stm.explain.scored_rows import ScoredRows
from stm.learners.spec import model_spec
from stm.settings import settings_from
from stm.study.predictor import fit_predictor


@pytest.fixture(scope="session")
def planted():
    """A cohort in which `signal` decides most results, and nothing else bears on them."""

    def build(seed=0, size=300):
        random = np.random.default_rng(seed)
        signal = random.normal(size=size)
        ids = [f"{seed}-{number}" for number in range(size)]
        start = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(90, size=size), "D")
        day = pd.Timedelta(days=1)
        positive = signal + random.normal(0, 0.5, size) > 0.3
        rooms = random.choice(list("abcdefgh"), size)
        tables = {
            "swabs": {"sampled_at": start + 3 * day, "result": np.where(positive, "pos", "neg")},
            "stays": {"start": start, "end": start + 5 * day, "ward_id": "W", "room_id": rooms},
            "patients": {
                "signal": signal,
                "noise": random.normal(size=size),
                "sex": random.choice(["F", "M"], size),
            },
        }
        frames = {name: pd.DataFrame({"patient_id": ids, **own}) for name, own in tables.items()}
        return Cohort(**frames)

    return build


@pytest.fixture(scope="session")
def held_out(planted):
    """A model fitted on the first half of the planted cohort, with the second half to score."""

    def fit(model, unit="swab", **params):
        settings = {"tuning": {"trials": 0}, "cv": {"folds": 1, "inner_folds": 1}}
        task = build_task(planted(), settings_from(settings | {"target": {"unit": unit}}))
        (fold,) = outer_folds(task)
        predictor = fit_predictor(task, fold, model_spec(model).pinned(params), "cpu")
        return ScoredRows(task, [(predictor, fold.test)], "folds", len(fold.test))

    return fit
