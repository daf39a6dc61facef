import numpy as np
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.explain import scored_rows
from stm.explain.scored_rows import choose_rows
from stm.learners.spec import model_spec
from stm.output import read_csv
from stm.settings import settings_from
from stm.study.model_folder import load_model
from stm.study.nested import Study


@pytest.fixture(scope="module")
def run(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    # Explanations are of the model itself, with its level held still.
    quick = {"tuning": {"trials": 0}, "cv": {"folds": 3}, "jobs": 1}
    settings = settings_from(quick | {"calibration": {"daily": False}})
    Study(build_task(planted(), settings), model_spec("logistic")).run(folder, progress=False)
    return folder


def choose(cohort, model, folder=None):
    predictor = load_model(model)
    return choose_rows(build_task(cohort, predictor.settings), predictor, folder)


def risks(scored):
    ids = scored.task.rows["target_id"].iloc[scored.rows]
    return dict(zip(ids, scored.risks(scored.task), strict=True))


def cross_validated(folder):
    table = read_csv(folder / "predictions.csv").query("model == 'logistic'")
    return dict(zip(table["target_id"], table["risk"], strict=True))


@pytest.mark.parametrize("part", [".", "folds/1"])
def test_folds_give_their_cross_validated_risks(planted, run, part):
    scored = choose(planted(), run / part, run / part)
    assert scored.basis == "folds"
    assert risks(scored) == pytest.approx(cross_validated(run / part))


def test_an_extract_of_the_training_cohort_is_not_taken_for_new_data(planted, run):
    tables = planted().tables()
    extract = Cohort(**tables | {"swabs": tables["swabs"][::2]})
    scored = choose(extract, run, run)
    assert scored.basis == "folds"
    assert set(risks(scored)) < set(cross_validated(run))


def test_a_model_alone_is_scored_after_its_training_data_or_else_says_so(planted, run):
    later = choose(planted(), run / "folds/0")
    assert later.basis == "later"
    assert len(later.rows) + load_model(run / "folds/0").training["rows"] == 300
    assert choose(planted(), run).basis == "training"
    assert choose(planted(), run / "folds/final", run / "folds/final").basis == "training"


def test_another_cohort_is_scored_whole(planted, run):
    scored = choose(planted(seed=1), run, run)
    assert (scored.basis, len(scored.rows), len(scored.parts)) == ("unseen", 300, 1)


def test_limits_keep_the_latest_rows_and_their_risks(planted, run, monkeypatch):
    monkeypatch.setattr(scored_rows, "MAX_SCORED", 70)
    monkeypatch.setattr(scored_rows, "MAX_HISTORY", 20)
    scored, everything = choose(planted(), run, run), cross_validated(run)
    assert risks(scored) == pytest.approx(dict(list(everything.items())[-70:]))
    assert (scored.available, scored.history_cut) == (len(everything), True)
    assert 90 <= len(scored.task.rows) < 100
    assert not np.isnan(scored.labels).any()
