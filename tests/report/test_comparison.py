import subprocess
import sys

import pytest
from sklearn.metrics import roc_auc_score

from stm.commands.report import report, show
from stm.errors import InputError
from stm.output import read_csv


def models(comparison, section=0):
    return {name: model.seeds for name, model in comparison.sections[section].models.items()}


def test_a_run_is_scored_in_its_own_folder(write_run, tmp_path):
    report([write_run(tmp_path, {"gat": 2})], page=False)
    metrics = read_csv(tmp_path / "metrics.csv").query("stratum == 'all' and metric == 'auroc'")
    rows = read_csv(tmp_path / "predictions.csv").query("model == 'gat'")
    found = metrics.set_index("model").loc["gat"]
    assert found.value == pytest.approx(roc_auc_score(rows.label, rows.risk))
    assert (found.n, found.positives, found.protocol) == (400, rows.label.sum(), "prospective")
    differences = read_csv(tmp_path / "differences.csv").query("model == 'gat'")
    assert set(differences.reference) == {"last_result", "logistic"}


def test_without_a_page_matplotlib_is_not_imported(write_run, tmp_path):
    code = (
        "import sys, stm.report.screening.page; from stm.commands.report import report, show;"
        "show(report([sys.argv[1]], page=False)); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write_run(tmp_path, {})], check=True)
    assert not (tmp_path / "report.html").exists()


def test_a_repeated_baseline_counts_once_and_seeds_gather(write_run, tmp_path):
    for job, (name, seed) in enumerate([("gat", 1), ("gat", 2), ("tgn", 1)]):
        write_run(tmp_path / str(job), {name: 1}, seed)
    comparison = report([tmp_path], page=False)
    assert models(comparison) == {
        "last_result": [1, 2],
        "logistic": [1, 2],
        "gat": [1, 2],
        "tgn": [1],
    }
    assert set(comparison.metrics.query("stratum == 'all'").n) == {400}


def test_namesakes_are_told_apart(write_run, tmp_path):
    write_run(tmp_path / "wide", {"gat": 1}, configuration="wide")
    write_run(tmp_path / "deep", {"gat": 2}, configuration="deep")
    names = list(models(report([tmp_path], page=False)))
    assert names == ["last_result", "logistic", "gat (deep)", "gat (wide)"]


@pytest.mark.parametrize(
    "other",
    [{"targets_fingerprint": "other"}, {"protocol": "paper"}, {"keep": lambda rows: rows[50:]}],
)
def test_runs_on_different_targets_are_never_paired(write_run, tmp_path, other):
    write_run(tmp_path / "0", {"gat": 1})
    write_run(tmp_path / "1", {"tgn": 1}, **other)
    comparison = report([tmp_path], page=False)
    assert ["tgn" in models(comparison, section) for section in (0, 1)] == [False, True]
    assert "gat" not in set(comparison.differences.query("model == 'tgn'").reference)


def test_failed_jobs_are_named_and_lose_no_others(write_run, tmp_path, capsys):
    write_run(tmp_path / "good", {"gat": 1})
    (write_run(tmp_path / "damaged", {"tgn": 1}) / "predictions.csv").write_text("model\ntgn\n")
    (tmp_path / "killed" / "folds").mkdir(parents=True)
    (tmp_path / "crashed").mkdir()
    (tmp_path / "crashed" / "failed.txt").write_text("Out of [/bold] memory")
    comparison = report([tmp_path], page=False)
    assert {failure.job for failure in comparison.failures} == {"crashed", "damaged", "killed"}
    show(comparison)
    printed = capsys.readouterr().out
    assert "Job crashed is left out: Out of [/bold] memory" in printed
    assert "prospective protocol" in printed
    assert "gat" in printed.strip().splitlines()[0]


def test_the_nine_ensembles_leave_controls_out(write_run, tmp_path):
    skills = {"knn": 1, "gcn": 1, "gat": 1, "gcn_no_edges": 1}
    write_run(tmp_path, skills, evaluation={"resamples": 20, "ensembles": True})
    comparison = report([tmp_path], page=False)
    coverage = comparison.metrics.query("stratum == 'all' and metric == 'coverage'")
    coverage = coverage.set_index("model").value.filter(like="ensemble")
    assert len(coverage) == 9
    votes = read_csv(tmp_path / "predictions.csv").pivot(index="target_id", columns="model")
    agreed = votes.decision[["logistic", "knn", "gcn", "gat"]].nunique(axis=1) == 1
    assert coverage["ensemble_all_unanimity"] == pytest.approx(agreed.mean())
    assert "ensemble_all_unanimity" not in set(comparison.differences.model)
    assert len(models(report([tmp_path], ensembles=False, page=False))) == 6


def test_a_comparison_never_replaces_a_runs_own_files(write_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [write_run(tmp_path / name, {name: 1}) for name in ("gat", "tgn")]
    with pytest.raises(InputError, match="holds a run"):
        report(runs, output_dir=runs[0])
    first, second = (report(runs, resamples=5, page=False).output_dir for _ in range(2))
    assert first != second
    assert list(tmp_path.glob("*/metrics.csv")) == []
    assert len(list(tmp_path.glob("outputs/*/metrics.csv"))) == 2


def test_what_is_not_a_run_is_refused(write_run, tmp_path):
    for runs, message in [([], "No runs"), ([tmp_path], "no run.json"), (["nil"], "not a folder")]:
        with pytest.raises(InputError, match=message):
            report(runs)
    with pytest.raises(InputError, match="run format 7"):
        report([write_run(tmp_path, {}, format=7)])
