import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from stm.cli.main import main
from stm.commands.explain import explain, show
from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.errors import InputError
from stm.explain import permutation
from stm.learners.spec import model_spec
from stm.output import read_csv
from stm.settings import settings_from
from stm.study.model_folder import load_model
from stm.study.nested import Study

MARKUP = "=<img src=x>$_{[/b]"


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    monkeypatch.setattr(permutation, "REPEATS", 2)


@pytest.fixture(scope="module")
def cohort():
    """One room. A category decides the result, and the first patient is a carrier."""
    ids = [MARKUP, *(f"MRN{number:03}" for number in range(1, 160))]
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(160), "D")
    positive = np.r_[True, False, True, np.random.default_rng(0).random(157) < 0.5]
    day = pd.Timedelta(days=1)
    tables = {
        "swabs": {"sampled_at": start + 2 * day, "result": np.where(positive, "pos", "neg")},
        "stays": {"start": start, "end": start + 4 * day, "ward_id": "W", "room_id": MARKUP},
        "patients": {"origin": np.where(positive, MARKUP, "home")},
    }
    return Cohort(**{name: pd.DataFrame({"patient_id": ids, **t}) for name, t in tables.items()})


def trained(cohort, model, folder):
    settings = settings_from({"tuning": {"trials": 0}, "cv": {"folds": 1}, "jobs": 1})
    Study(build_task(cohort, settings), model).run(folder, progress=False)
    return folder


@pytest.fixture(scope="module")
def run(cohort, tmp_path_factory):
    return trained(cohort, model_spec("logistic"), tmp_path_factory.mktemp("run"))


def test_the_page_and_files_keep_text_as_text(cohort, run, tmp_path, capsys):
    show(explain(cohort, run, tmp_path, patient="MRN002"))
    said, page = capsys.readouterr().out, (tmp_path / "explain.html").read_text()
    assert "What helps logistic most: patients.origin" in page
    assert "its own test fold" in page
    assert "are hypotheses" in page
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    assert f"patient {MARKUP} -> room {MARKUP}" in said
    for name in ("paths", "shap_clinical"):
        drawn = " ".join(
            ElementTree.parse(tmp_path / "figures" / f"{name}.svg").getroot().itertext()
        )
        assert "<img" in drawn
    assert read_csv(tmp_path / "paths.csv")["subject_id"][:3].tolist() == [MARKUP, MARKUP, "MRN002"]
    assert ",=" not in (tmp_path / "paths.csv").read_text()
    assert read_csv(tmp_path / "importance.csv")["feature"][0] == "patients.origin"
    shap = read_csv(tmp_path / "shap.csv").groupby("target_id")
    risks = load_model(run / "folds/0").calibration.risk(shap["shap"].sum() + shap["base"].first())
    tested = read_csv(run / "predictions.csv").query("model == 'logistic'").set_index("target_id")
    assert risks.to_dict() == pytest.approx(tested["risk"].to_dict(), abs=1e-6)


def test_the_command_line_scores_held_out_targets(cohort, run, tmp_path):
    for name in ("swabs", "stays", "patients"):
        getattr(cohort, name).dropna(axis=1, how="all").to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    out = tmp_path / "out"
    main(["explain", f"run={run}", f"data.path={tmp_path}", "patient=MRN002", f"output_dir={out}"])
    assert set(read_csv(out / "importance.csv")["scored_on"]) == {"folds"}
    assert read_csv(out / "paths.csv")["subject_id"][0] == MARKUP


def test_training_rows_are_owned_up_to_and_no_patient_is_named(cohort, run, tmp_path):
    explain(cohort, load_model(run), tmp_path)
    page = (tmp_path / "explain.html").read_text()
    assert "Training rows flatter" in page
    assert "MRN0" not in page + "".join(path.read_text() for path in tmp_path.glob("figures/*"))


def test_paths_need_no_run_and_never_overwrite_other_results(cohort, tmp_path):
    found = explain(cohort, None, tmp_path, patient="MRN002")
    assert (found.features, found.tracing.paths[0].source) == (None, MARKUP)
    page = (tmp_path / "explain.html").read_text()
    explain(cohort, None, tmp_path, patient="MRN002")
    with pytest.raises(InputError, match="left as it is"):
        explain(cohort, None, tmp_path, patient="MRN003")
    assert (tmp_path / "explain.html").read_text() == page


def test_a_source_not_yet_known_gives_no_path(cohort, tmp_path):
    assert not explain(cohort, None, tmp_path, patient="MRN002", as_of="2021-01-04").tracing.paths
    assert "No path leads" in (tmp_path / "explain.html").read_text()
    assert read_csv(tmp_path / "paths.csv").empty


def test_results_of_one_class_name_no_feature(cohort, run, tmp_path):
    tables = cohort.tables()
    negative = Cohort(**tables | {"swabs": tables["swabs"].query("result == 0")})
    explain(negative, run, tmp_path)
    page = (tmp_path / "explain.html").read_text()
    assert "do not show which features help" in page
    assert "AUROC is undefined" in page


def test_without_the_extra_the_rest_is_still_given(cohort, tmp_path, monkeypatch):
    run = trained(cohort, model_spec("random_forest").pinned({"n_estimators": 5}), tmp_path)
    monkeypatch.setitem(sys.modules, "shap", None)
    found = explain(cohort, run).features
    assert found.shap == []
    assert 'pip install ".[explain]"' in found.notes[-1]
    assert found.importance.table["feature"][0] == "patients.origin"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "which trained model"),
        ({"patient": "2"}, "No patient has the id"),
        ({"patient": "MRN002", "top": 0}, "top is 0"),
        ({"patient": "MRN002", "top": "many"}, "top is many"),
        ({"as_of": "2021-02-01"}, "Add patient=ID"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(cohort, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        explain(cohort, None, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
