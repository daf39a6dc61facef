"""Hydra's flags and interpolations, and one composition for the shell and Python."""

import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn.neural_network import MLPClassifier

from stm import InputError
from stm.commands.experiments import compose
from stm.composer import plain
from stm.settings import settings_from


def jobs_of(cli, options):
    return list(yaml.safe_load_all(cli(f"train --cfg job {options}")))


def test_a_fixed_parameter_is_shown_once_and_is_not_tuned(cli):
    output = cli("train model=stm_gnn_no_spatial model.hidden_channels=64 --cfg job")
    model = yaml.safe_load(output)["model"]
    assert output.count("hidden_channels") == 1
    assert (model["hidden_channels"], model["spatial_augmentation"]) == (64, False)
    assert "learning_rate" in model["search"]


def test_a_swept_parameter_is_fixed_in_each_job(cli):
    output = cli("train -m model=logistic model.C=range(1,3) --cfg job --package model")
    assert [(each["C"], each["search"]) for each in yaml.safe_load_all(output)] == [
        (1, {}),
        (2, {}),
    ]


def test_an_experiment_gives_the_same_jobs_from_the_shell_and_from_python(cli):
    Path("study").mkdir()
    Path("study/bayes.yaml").write_text("_target_: sklearn.naive_bayes.GaussianNB")
    Path("study/mine.yaml").write_text(
        "defaults: [stm_gnn_paper]\nmodel: {learning_rate: 0.5}\nseed: 4\n"
        "data: {seed: '${seed}'}\ntarget: {organisms: MRSA}\n"
        "output_dir: '${hydra:runtime.cwd}/${hydra:runtime.choices.experiment}_${now:%Y}'\n"
        "sweep: {model: [gat, bayes.yaml], graph.edges: [real, none]}"
    )
    jobs = jobs_of(cli, "experiment=study/mine.yaml tuning.trials=3 --resolve")
    options = {"experiment": "study/mine.yaml", "tuning": {"trials": np.int64(3)}}
    assert jobs == plain(compose("train", options))
    assert [(job["model"]["name"], job["graph"]["edges"]) for job in jobs] == [
        (name, edges) for name in ("gat", "bayes") for edges in ("real", "none")
    ]
    first = jobs[0]
    assert (first["protocol"], first["tuning"]["trials"], first["data"]["seed"]) == ("paper", 3, 4)
    assert first["target"]["organisms"] == ["MRSA"]
    assert first["output_dir"] == f"{Path.cwd()}/mine_{date.today().year}"
    assert first["model"]["learning_rate"] == 0.5
    assert "learning_rate" not in first["model"]["search"]
    assert "learning_rate" not in jobs[2]["model"]


def test_a_later_value_ends_a_sweep(cli):
    Path("mine.yaml").write_text("defaults: [routes]\nmodel: lstm\nfeatures: {neighbours: true}")
    jobs = jobs_of(cli, "experiment=mine.yaml data.simulation.only_route=bed")
    assert [(job["model"]["name"], job["data"]["simulation"]) for job in jobs] == [
        ("lstm", {"only_route": "bed", "sampling": sampling}) for sampling in (1, 0.5, 0.25)
    ]


def test_config_name_starts_from_a_file_in_config_dir(cli):
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/wide.yaml").write_text("defaults: [gat]\nlayers: 5")
    Path("conf/ward.yaml").write_text(
        "defaults: [config, {override model: wide}, _self_]\nseed: 7\ncv: {folds: 3}\n"
        "hydra: {run: {dir: 'runs/${hydra:job.override_dirname}'}}"
    )
    (job,) = jobs_of(cli, "--config-dir conf --config-name ward cv.folds=2")
    assert (job["seed"], job["cv"]["folds"], job["model"]["layers"]) == (7, 2, 5)
    assert job["output_dir"] == "runs/cv.folds=2,model=wide"


def test_a_config_of_the_first_release_is_still_an_experiment():
    (job,) = compose("train", {"experiment": Path(__file__).with_name("config_0.1.0.yaml")})
    assert (job["model"].params["C"], job["model"].search) == (0.5, {})
    assert (job["target"]["count_intermediate"], job["tuning"]["batch"]) == (True, 20)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tuning: {trails: 3}", "Did you mean 'tuning.trials'?"),
        ("sweep: {sede: [1, 2]}", "Did you mean 'seed'?"),
        ("sweep: {seed: []}", "empty list"),
        ("sweep: [seed]", "is a mapping"),
        ("defaults: [mine.yaml]", "includes itself"),
        ("defaults: [{override hydra/launcher: joblib}]", "on the command line"),
        ("seed: '${device}'", "could not be converted to Integer"),
    ],
)
def test_a_mistake_in_an_experiment(cli, text, said):
    Path("mine.yaml").write_text(text)
    assert said in cli("train experiment=mine.yaml", 2)


def test_classes_and_tuples_come_through_unchanged():
    class Local(MLPClassifier):
        pass

    model = {"_target_": Local, "hidden_layer_sizes": (4, 4)}
    (job,) = compose("train", {"model": model, "model.alpha": 0.1})
    assert job["model"].target is Local
    assert job["model"].params == {"hidden_layer_sizes": (4, 4), "alpha": 0.1}


def test_saved_settings_are_never_interpolated():
    assert settings_from({"protocol": "${oc.env:HOME}"}).protocol == "${oc.env:HOME}"
    with pytest.raises(InputError, match="whole number"):
        settings_from({"seed": "${jobs}"})


APP = """
import sys

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from stm.cli.main import main
from stm.commands.experiments import compose

store = ConfigStore.instance()
store.store("config", {"size": 3, "job": "${hydra:job.name}", "day": "${now:%Y}"})
store.store("gat", {"theirs": True}, group="model")


@hydra.main(None, "config", version_base="1.2")
def app(config):
    OmegaConf.register_new_resolver("now", lambda pattern: "today", replace=True)
    stored, argv = set(store.repo), sys.argv
    (job,) = compose("train", {"model": "gat", "output_dir": "${hydra:job.name}"})
    assert job["output_dir"] == "train" and "theirs" not in job["model"].params
    main(["train", "experiment=quickstart", "--info", "defaults-tree"])

    assert ConfigStore.instance() is store and set(store.repo) == stored and sys.argv is argv
    assert (config.job, config.day) == ("app", "today")
    assert HydraConfig.get().overrides.task == ["size=4"]
    assert hydra.compose("config").size == 3
    assert str(hydra.version.getbase()) == "1.2"


app()
"""


def test_the_callers_own_hydra_app_is_left_alone(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "app.py", "size=4"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "data: simulated" in done.stdout
