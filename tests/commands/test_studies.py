"""What a reviewer asks for: other cohorts and wards, seeds, learning curves and training curves."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

import stm
from stm.data import build_task, simulate
from stm.data.targets.folds import outer_folds
from stm.settings import settings_from

QUICK = "tuning.trials=0 cv.folds=1 cv.inner_folds=1 evaluation.resamples=50 jobs=1"


@pytest.fixture(scope="module")
def cohorts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    for seed, name in enumerate(("north", "south", "east")):
        stm.simulate(folder / name, "unit", seed, wards=2, days=90)
    return [str(folder / name) for name in ("north", "south", "east")]


def aurocs(sweep, model):
    """By job, from its predictions."""
    tables = [stm.read_csv(file) for file in sorted(Path(sweep).glob("*/predictions.csv"))]
    own = [table[table["model"] == model] for table in tables]
    return pd.Series([roc_auc_score(rows["label"], rows["risk"]) for rows in own])


def overall(file):
    return stm.read_csv(file).query("stratum == 'all' and metric == 'auroc'")


def test_a_sweep_over_cohorts_names_them_and_ends_in_their_mean_gain(cli, cohorts):
    paths = ",".join(cohorts[:2])
    shown = cli(f"train -m data.path={paths} model=transmission seed=0,1 output_dir=s {QUICK}")
    assert overall("s/metrics.csv")["cohort"].unique().tolist() == ["north", "south"]
    gains = aurocs("s", "transmission") - aurocs("s", "logistic")
    row = overall("s/summary.csv").query("model == 'transmission' and reference == 'logistic'")
    assert row[["difference", "cohorts"]].values.tolist() == [[pytest.approx(gains.mean()), 2]]
    assert row["ci_low"].item() < gains.mean() < row["ci_high"].item()
    assert "north" in shown.partition("AUROC by cohort")[2]
    assert "mean paired gain over logistic" in Path("s/report.html").read_text()


def test_each_cohort_is_held_out_in_turn(cli, cohorts, no_page):
    train, (north, south, east) = f"train model=logistic {QUICK}", cohorts
    cli(f"{train} -m data.path={north},{south},{east} cv.split=cohort output_dir=s")
    record = json.loads(Path("s/1_logistic/run.json").read_text())
    sizes = [len(build_task(stm.data.read_cohort(each)).labelled) for each in cohorts]
    assert (record["trained_on"], record["prospective"]) == (["north", "east"], False)
    assert [record["folds"][0][key] for key in ("train", "test")] == [sizes[0] + sizes[2], sizes[1]]
    assert overall("s/summary.csv")["cohorts"].tolist() == [3, 3]

    cli(f"{train} data.path={south} train_on=[{north},{east}] output_dir=one")
    assert aurocs(".", "logistic")[0] == aurocs("s", "logistic")[1]
    # A saved model knows each cohort that it was trained on.
    assert "not trained on" in cli(f"evaluate run=one/folds/0 data.path={cohorts[0]}", 2)
    assert "holds targets of" in cli(f"train data.path={cohorts[0]} train_on={cohorts[0]}", 2)
    assert "train_on=[a,b]" in cli(f"train data.path={cohorts[0]} cv.split=cohort", 2)


def test_a_ward_split_is_never_called_prospective(cli, cohorts):
    shown = cli(f"train data.path={cohorts[0]} cv.split=ward model=logistic output_dir=run {QUICK}")
    tested = stm.read_csv("run/predictions.csv")
    assert tested.groupby("fold")["ward_id"].nunique().tolist() == [1, 1]
    for text in (shown, Path("run/report.html").read_text()):
        assert "not prospective" in text and "prospective protocol" not in text
    rows = tested.query("fold == 1 and model == 'logistic'")
    by_ward = stm.read_csv("run/tables/folds.csv")["AUROC of logistic"]
    assert by_ward[1] == pytest.approx(roc_auc_score(rows["label"], rows["risk"]), abs=1e-3)
    assert "not trained on" in cli(f"evaluate run=run/folds/0 data.path={cohorts[0]}", 2)
    assert "two wards" in cli("train data=simulated cv.split=ward model=logistic", 2)


def test_smaller_shares_are_nested_and_keep_the_test_targets():
    cohort = simulate("unit", wards=4).cohort
    tasks = [build_task(cohort, settings_from({"cv": {"train_share": s}})) for s in (0.25, 0.5, 1)]
    quarter, half, whole = (outer_folds(task)[-1] for task in tasks)
    assert set(quarter.train) < set(half.train) < set(whole.train)
    assert len(half.train) == pytest.approx(len(whole.train) / 2, rel=0.2)
    assert quarter.test.tolist() == whole.test.tolist()
    assert set(quarter.validated) <= set(quarter.train)


def test_learning_curves_seeds_and_training_curves(cli, cohorts):
    sweep = "-m cv.train_share=0.5,1 seed=3,4 model=gat model.epochs=4"
    cli(f"train {sweep} data.path={cohorts[0]} output_dir=s {QUICK}")
    each, seeds = aurocs("s", "gat"), overall("s/seeds.csv").query("model == 'gat (50%)'")
    assert seeds["seed"].tolist() == [3, 4]
    assert seeds["value"].tolist() == pytest.approx(each[:2].tolist())
    curve = overall("s/learning_curve.csv").query("model == 'gat'")
    assert curve["value"].tolist() == pytest.approx([each[:2].mean(), each[2:].mean()])
    assert curve["seed_sd"].tolist() == pytest.approx([each[:2].std(), each[2:].std()])
    assert curve["train_targets"].is_monotonic_increasing

    curves = stm.read_csv("s/3_gat/curves.csv", ["fold"]).query("model == 'gat' and fold == '0'")
    inner, refit = (curves[curves["fit"] == fit] for fit in ("inner", "refit"))
    trial = stm.read_csv("s/3_gat/folds/0/trials.csv").query("model == 'gat'")
    assert inner["epoch"].tolist() == [1, 2, 3, 4] and len(refit) == trial["epochs"].item()
    assert inner["validation_loss"].min() == pytest.approx(trial["loss"].item(), abs=2e-4)
    assert inner["training_loss"].iloc[0] == pytest.approx(0.69, abs=0.1)
    assert {"training.svg", "learning_curve.svg"} < {f.name for f in Path("s/figures").iterdir()}


def test_one_override_adds_a_model_to_the_benchmark_and_the_gcns_are_tuned(cli):
    Path("bayes.yaml").write_text("_target_: sklearn.naive_bayes.GaussianNB")
    jobs = list(yaml.safe_load_all(cli("train experiment=benchmark +model=bayes.yaml --cfg job")))
    table = pd.DataFrame(
        {"model": job["model"]["name"], "data": job["data"]["name"]} for job in jobs
    )
    assert {"bayes", "stm_gnn_pretrained", "catboost"} < set(table["model"])
    assert (table.groupby("model")["data"].nunique() == 3).all()
    (job,) = yaml.safe_load_all(cli("train experiment=gcn_paper model=gcn_in_ward --cfg job"))
    assert job["tuning"]["trials"] > 1 and job["model"]["search"]


def test_a_network_of_ones_own_is_pretrained_adapted_and_saved(cli, cohorts, no_page):
    Path("own").mkdir()
    Path("own/nets.py").write_text(
        "from torch_geometric.nn import SAGEConv\n"
        "from stm.models import SnapshotNetwork, Step\n"
        "class Net(SnapshotNetwork):\n"
        "    def __init__(self, in_channels, width):\n"
        "        super().__init__(in_channels, width, width)\n"
        "        self.conv = SAGEConv(-1, width)\n"
        "    def step(self, x, wave, past, state):\n"
        "        return Step(self.conv(x, wave.edge_index).relu(), x, x)\n"
    )
    Path("own/net.yaml").write_text("_target_: nets.Net\nwidth: 4\nsearch: {width: {choices: [2]}}")
    assert "cannot be pretrained" in cli("pretrain network=logistic", 2)
    cli("pretrain network=own/net.yaml hospitals=2 epochs=1 jobs=1 output_dir=pre")
    cli(f"train model=pre/model.yaml data.path={cohorts[0]} output_dir=run {QUICK}")
    tested = stm.read_csv("run/predictions.csv").query("model == 'net_pretrained'")
    assert roc_auc_score(tested["label"], tested["risk"]) > 0.6
    next(Path("pre").glob("*.safetensors")).unlink()
    saved = stm.load_model("run/folds/0", "pre/model.yaml")
    task = build_task(stm.data.read_cohort(cohorts[0]), saved.settings)
    assert saved.risks(task, outer_folds(task)[0].test) == pytest.approx(tested["risk"], abs=1e-6)
    assert "model=PATH" in cli(f"predict run=run data.path={cohorts[0]}", 2)
    assert "stm pretrain again" in cli(f"train model=pre/model.yaml data.path={cohorts[0]}", 2)


def test_a_run_is_read_back_from_mlflow_with_nothing_of_any_patient(cli, cohorts, no_page):
    command = f"train data.path={cohorts[0]} model=gat model.epochs=3 output_dir=run {QUICK}"
    cli(command)
    assert {path.name for path in Path().iterdir()} == {"run"}
    for _ in range(2):
        cli(f"{command} mlflow=store")
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{Path.cwd()}/store/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("stm").experiment_id])
    assert sorted(run.info.run_name for run in runs) == ["gat", "last_result", "logistic"]
    (run,) = (run for run in runs if run.info.run_name == "gat")
    assert run.data.metrics["auroc"] == pytest.approx(aurocs(".", "gat")[0])
    assert (run.data.params["cv.folds"], run.data.params["fold_0.hidden_channels"]) == ("1", "16")
    history = client.get_metric_history(run.info.run_id, "fold_0/inner/validation_loss")
    assert sorted(point.step for point in history) == [1, 2, 3]
    assert not client.list_artifacts(run.info.run_id)
    assert {path.name for path in Path().iterdir()} == {"run", "store"}
    stored = Path("store/mlflow.db").read_bytes()
    secrets = [cohorts[0], *stm.read_csv("run/predictions.csv")["subject_id"].unique()]
    assert not [word for word in secrets if len(word) > 4 and word.encode() in stored]
