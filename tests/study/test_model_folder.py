import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skops.io import dump

import stm
from stm.data import build_task, read_cohort
from stm.data.targets.folds import final_fold
from stm.learners.spec import model_spec
from stm.output import read_json, write_json
from stm.settings import settings_from
from stm.study.model_folder import save_model
from stm.study.predictor import fit_predictor

MODELS = (
    "stm_gnn stm_gnn_pretrained gat graphsage lstm tgn gcn_in_ward "
    "last_result logistic knn random_forest catboost"
)


class Trap:
    """Leaves a file behind if it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("sprung").resolve(),)


class PlainTrap:
    """Leaves a file behind if it is rebuilt from its attributes."""

    def __setstate__(self, state):
        Path("sprung").touch()


@pytest.fixture
def saved(cli):
    shutil.unpack_archive(Path(__file__).parent / "format_1/saved.zip")


def edit(path, change):
    content = read_json(Path(path))
    change(content)
    write_json(content, Path(path))


@pytest.mark.parametrize("model", MODELS.split())
def test_a_format_1_model_still_gives_its_risks(saved, model):
    expected = stm.read_csv("risks.csv").query("model == @model").set_index("subject_id")["risk"]
    found = stm.predict("ward", model, subjects=["patient", "bed", "room"]).risks.set_index(
        "subject_id"
    )["risk"]
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-4)


def test_a_format_1_run_still_gives_its_scores(saved, no_page):
    key = ["model", "stratum", "metric"]
    found = stm.compare("run", "again", resamples=20).metrics
    both = stm.read_csv("run/metrics.csv").merge(found.astype(dict.fromkeys(key, "str")), on=key)
    assert both["value_x"].count() > 30
    pd.testing.assert_series_equal(both["value_x"], both["value_y"], check_names=False)


def test_a_later_format_is_refused(cli, saved):
    for file in ("run/run.json", "gat/model.json"):
        edit(file, lambda content: content.update(format=9))
    assert "run format 9" in cli("report runs=run", 2)
    assert "model format 9" in cli("predict run=gat data.path=ward", 2)


@pytest.mark.parametrize("model", MODELS.split())
def test_a_pickle_in_place_of_any_file_is_refused(saved, model):
    for file in Path(model).rglob("*.*"):
        original = file.read_bytes()
        file.write_bytes(pickle.dumps(Trap()))
        with pytest.raises(stm.InputError):
            stm.load_model(model)
        file.write_bytes(original)
    assert not Path("sprung").exists()


def test_a_saved_model_chooses_no_code(cli, saved):
    Path("planted.py").write_text("open('sprung', 'w').close()\nclass Model: ...")
    Path("planted.yaml").write_text("_target_: planted.Model")
    for name in ("planted.Model", "planted.yaml"):
        named = {"name": name, "built_in": name, "_target_": "planted.Model"}
        edit("gat/model.json", lambda content, named=named: content["members"][0].update(named))
        assert "never chooses what code is run" in cli("predict run=gat data.path=ward", 2)
    trap = PlainTrap()
    trap.armed = True
    dump(trap, "logistic/0/clinical.skops")
    assert "not safe to load" in cli("predict run=logistic data.path=ward", 2)
    assert not Path("sprung").exists()


def test_asking_a_run_for_another_model_is_refused(cli, saved):
    assert "model is gat" in cli("predict run=gat model=logistic data.path=ward", 2)


def test_a_saved_model_chooses_no_path(cli, saved):
    cli("simulate data=mimic3 transfers=100 output_dir=mimic")
    paths = {"cache": "elsewhere", "path": "ward"}
    edit(
        "gcn_in_ward/model.json", lambda content: content["training"]["data_options"].update(paths)
    )
    cli("predict run=gcn_in_ward data.path=mimic")
    assert not Path("elsewhere").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content["calibration"].update(slope="steep"),
        lambda content: content["calibration"].update(slope=float("nan")),
        lambda content: content["training"].pop("ranges"),
        lambda content: content.update(members=[]),
    ],
)
def test_a_damaged_model_is_called_so(cli, saved, damage):
    edit("logistic/model.json", damage)
    assert "damaged" in cli("predict run=logistic data.path=ward", 2)


def save_new(model):
    task = build_task(read_cohort("ward"), settings_from({"tuning": {"trials": 0}}))
    save_model(fit_predictor(task, final_fold(task), model_spec(model)), Path("again"))


def zero_half(path):
    content = path.read_bytes()
    body = 8 + int.from_bytes(content[:8], "little")
    kept = (body + len(content)) // 2
    path.write_bytes(content[:kept].ljust(len(content), b"\0"))


@pytest.mark.parametrize("model", ["stm_gnn_pretrained", "stm_gnn", "gat", "lstm", "gcn_in_ward"])
def test_zeroed_weights_of_format_1_are_refused(saved, model):
    zero_half(next(Path(model).rglob("*.safetensors")))
    with pytest.raises(stm.InputError, match="damaged"):
        stm.load_model(model)


def test_emptied_heads_of_format_1_are_refused(saved):
    write_json({}, Path("stm_gnn_pretrained/0/heads.json"))
    with pytest.raises(stm.InputError, match="damaged"):
        stm.load_model("stm_gnn_pretrained")


@pytest.mark.parametrize("model", ["stm_gnn_pretrained", "catboost", "last_result"])
def test_a_change_to_any_file_of_a_saved_model_is_refused(saved, model):
    save_new(model)
    for file in Path("again").rglob("*.*"):
        original = file.read_bytes()
        file.write_bytes(re.sub(rb"\d(?=\D*$)", lambda m: b"%d" % (int(m[0]) ^ 1), original))
        with pytest.raises(stm.InputError, match="damaged"):
            stm.load_model("again")
        file.write_bytes(original.replace(b"\n", b"\r\n") if file.suffix == ".json" else original)
    stm.load_model("again")


@pytest.mark.parametrize("size", [{"hidden_channels": 10**6}, {"layers": 10**9}, {"heads": 10**9}])
def test_a_huge_network_is_refused_before_it_is_built(saved, size):
    edit("gat/0/network.json", lambda content: content["architecture"].update(size))
    with pytest.raises(stm.InputError, match=r"its architecture|more layers|must divide"):
        stm.load_model("gat")


def test_logistic_models_need_nothing_of_scikit_learns_own(saved, monkeypatch):
    save_new("logistic")
    expected = {model: stm.predict("ward", model).risks for model in ("logistic", "again")}
    assert {file.suffix for file in Path("again").rglob("*.*")} == {".json"}
    monkeypatch.setattr("sklearn.linear_model.LogisticRegression.predict_proba", lambda *_: 1 / 0)
    for model in ("logistic", "again"):
        pd.testing.assert_frame_equal(stm.predict("ward", model).risks, expected[model])


def test_an_estimator_that_another_version_reads_otherwise_is_refused(saved, monkeypatch):
    save_model(stm.load_model("random_forest"), Path("again"))
    otherwise = lambda self, x: np.full((len(x), 2), 0.123)  # noqa: E731
    monkeypatch.setattr("sklearn.ensemble.RandomForestClassifier.predict_proba", otherwise)
    with pytest.raises(stm.InputError, match="Install that version"):
        stm.load_model("again")
