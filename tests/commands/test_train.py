import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

import stm
from stm.output import read_json
from stm.study.run_folder import claim
from stm.study.workers import cores

QUICK = "tuning.trials=0 cv.folds=2 cv.inner_folds=1 evaluation.resamples=20 jobs=1 device=cpu"
pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture
def train(cli, small_ward):
    return lambda more, status=0: cli(f"train {QUICK} data.path={small_ward} {more}", status)


def predictions(run):
    return Path(run, "predictions.csv").read_bytes()


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_jobs_do_not_change_the_predictions(train):
    for jobs in (1, 2):
        train(f"model=stm_gnn model.epochs=3 tuning.trials=2 jobs={jobs} output_dir=j{jobs}")
    assert predictions("j1") == predictions("j2")


def test_a_runs_config_repeats_it_and_another_seed_does_not(cli, train):
    train("model=gat model.epochs=2 output_dir=first")
    cli("train experiment=first/config.yaml output_dir=again")
    cli("train experiment=first/config.yaml output_dir=other seed=1")
    assert predictions("first") == predictions("again")
    risks = [stm.read_csv(f"{run}/predictions.csv")["risk"] for run in ("first", "other")]
    assert not risks[0].equals(risks[1])


def test_nothing_else_overwrites_a_run(train):
    train("model=logistic output_dir=run")
    before = contents("run")
    for other, said in {
        "model=logistic seed=1": "differ in: seed",
        "model=last_result": "differ in: model",
        "model=logistic data.tables.patients=null": "differ in: data",
        "-m model=logistic,knn": "another command",
    }.items():
        assert said in train(f"{other} output_dir=run", 2)
    assert contents("run") == before
    assert "already holds" in train("model=logistic output_dir=.", 2)


def test_two_runs_never_share_a_folder(train):
    with claim(Path("busy"), {}):
        assert "Another run is writing" in train("model=logistic output_dir=busy", 2)
    for _ in range(2):
        train("model=last_result")
    assert len(list(Path("outputs").iterdir())) == 2


def test_a_run_survives_ctrl_c_a_kill_and_a_full_disk(train, small_ward):
    options = "model=logistic cv.folds=6"
    train(f"{options} output_dir=whole")
    line = f"-m stm train {QUICK} data.path={small_ward} {options} output_dir=run"

    def start(**how):
        return subprocess.Popen(
            [sys.executable, *line.split()], stderr=subprocess.PIPE, text=True, **how
        )

    def finished():
        return set(Path("run/folds").glob("[0-9]"))

    full = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "The disk is full" in full.communicate()[1]
    assert (full.returncode, finished()) == (1, set())
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = finished()
        process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        while finished() == before and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status

    kept = {fold: (fold / "fold.json").stat().st_mtime_ns for fold in finished()}
    train(f"{options} output_dir=run")
    assert predictions("run") == predictions("whole")
    assert all((fold / "fold.json").stat().st_mtime_ns == when for fold, when in kept.items())
    assert not list(Path("run").rglob(".partial*"))


def test_a_failed_job_does_not_lose_the_others(cli, train):
    Path("broken.yaml").write_text("_target_: nowhere.Model")
    output = train("-m model=broken.yaml,knn seed=1,2 output_dir=sweep", 2)
    assert "Some jobs failed: 0_broken, 1_broken" in output
    assert "cannot be imported" in Path("sweep/0_broken/failed.txt").read_text()
    assert [read_json(Path(f"sweep/{job}_knn/run.json"))["seed"] for job in (2, 3)] == [1, 2]
    cli("report runs=[sweep/2_knn,sweep/3_knn] output_dir=again")
    metrics = stm.read_csv("sweep/metrics.csv")
    assert set(metrics["model"]) == {"last_result", "logistic", "knn"}
    pd.testing.assert_frame_equal(metrics, stm.read_csv("again/metrics.csv"))


def test_a_launcher_and_python_end_in_the_same_table(train, small_ward):
    Path("own").mkdir()
    Path("own/own_bayes.py").write_text("from sklearn.naive_bayes import GaussianNB as Bayes")
    Path("own/bayes.yaml").write_text("_target_: own_bayes.Bayes")
    train("-m model=own/bayes.yaml,logistic hydra/launcher=submitit_local output_dir=sent")
    assert len(list(Path("sent/.submitit").rglob("*_result.pkl"))) == 2
    here = stm.train(
        small_ward,
        ["own/bayes.yaml", "logistic"],
        tuning={"trials": 0},
        cv={"folds": 2, "inner_folds": 1},
        evaluation={"resamples": 20},
        jobs=1,
    )
    assert Path("sent/metrics.csv").read_text() == (here.output_dir / "metrics.csv").read_text()
    sent = OmegaConf.load("sent/multirun.yaml").hydra.launcher
    assert (sent.timeout_min, sent.cpus_per_task) == (720, 1)

    assert [model.name for model in here.models.values()] == ["bayes", "logistic"]
    assert list(here.models) == here.predictions["run"].unique().tolist()
    with pytest.raises(stm.InputError, match="Choose one of `models`"):
        _ = here.model


def test_jobs_stay_within_a_slurm_allocation(monkeypatch):
    monkeypatch.setattr("stm.study.workers.cpu_count", lambda: 64)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert cores() == 3


def test_a_messy_workbook_gives_the_same_predictions(cli, train, small_ward):
    with pd.ExcelWriter("Export été [1].xlsx", engine="xlsxwriter") as book:
        for file in small_ward.glob("*.csv"):
            table = pd.read_csv(file, dtype=str)
            if "sampled_at" in table:
                times = pd.to_datetime(table.pop("sampled_at"))
                table = table.assign(Day=times.dt.strftime("%d.%m.%Y"), Hour=times.dt.time)
            if "start" in table:
                table["start"] = pd.to_datetime(table["start"])
            if "weight" in table:
                table["weight"] = table["weight"].str.replace(".", ",")
            table = pd.concat([table, table.head(3), table.head(1).map(lambda cell: None)])
            table = table.sample(frac=1, random_state=0).rename(columns={"patient_id": "MRN"})
            table.columns = table.columns.str.upper().str.replace("_", " ")
            table.to_excel(book, sheet_name=file.stem.title(), index=False, startrow=2)
            book.sheets[file.stem.title()].write(0, 0, "Confidential")
    train("model=logistic output_dir=clean")
    output = cli(
        f"train {QUICK} model=logistic output_dir=messy 'data.path=Export été [1].xlsx' "
        "data.columns.patient_id=MRN 'data.columns.sampled_at=Day + Hour'"
    )
    assert predictions("messy") == predictions("clean")
    assert "Rows left out of stays: 1 above the header; 1 empty; 3 repeated" in output
