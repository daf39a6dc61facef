"""The commands as functions: what `help` shows of them, their examples and their results."""

import doctest
import pydoc
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import stm
from stm.commands import COMMANDS
from stm.commands.sources import with_intermediate
from stm.data import simulate

QUICK = {"tuning": {"trials": 0}, "cv": {"folds": 1, "inner_folds": 1}, "jobs": 1}
QUICK["evaluation"] = {"resamples": 20}
pytestmark = pytest.mark.usefixtures("no_page")


def test_dir_and_help_show_every_command():
    assert {*COMMANDS.values(), "simulate", "__version__"} <= set(dir(stm))
    text = pydoc.render_doc(stm, renderer=pydoc.plaintext)
    assert all(f"\n    {function}(" in text for function in COMMANDS.values())
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert stm.__version__ == project["project"]["version"]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        ("train", "logistic"),
        ("check", "swabbed"),
        ("predict", "reason"),
        ("evaluate", "auroc"),
        ("explain_model", "Paths to patient"),
        ("compare", "auroc"),
        ("pretrain", "gat_pretrained"),
        ("simulate", "30 days, seed 1"),
        ("simulate_source", "Wrote"),
    ],
)
def test_the_example_runs_and_its_result_is_short(cli, monkeypatch, function, said):
    called, results = getattr(stm, function), []

    def recorded(*given, **named):
        results.append(called(*given, **named))
        return results[-1]

    monkeypatch.setitem(vars(stm), function, recorded)
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    example = doctest.DocTestParser().get_doctest(called.__doc__, {}, function, "", 0)
    assert not doctest.DocTestRunner().run(example).failed
    assert said in repr(results[-1]) and len(repr(results[-1])) < 800


def test_an_undecided_i_in_new_data_is_settled_without_training_again(cli):
    def save(folder, third):
        """Each positive is resistant in two categories, so the third result decides on MDR."""
        swabs = simulate("unit", seed=1, days=60).tables["swabs"].dropna(subset="patient_id")
        swabs = swabs[["patient_id", "ward_id", "sampled_at", "result"]].dropna()
        swabs["specimen_id"] = [f"{folder}{number}" for number in range(len(swabs))]
        grew = swabs["result"] == "positive"
        swabs["organism"] = grew.map({True: "Escherichia coli", False: ""})
        results = pd.DataFrame(
            {
                "antibiotic": ["ampicillin", "meropenem", "gentamicin"],
                "interpretation": [*"RR", third],
            }
        )
        tests = swabs.loc[grew, ["specimen_id", "organism"]].merge(results, how="cross")
        Path(folder).mkdir()
        swabs.to_csv(f"{folder}/swabs.csv", index=False)
        tests.to_csv(f"{folder}/susceptibilities.csv", index=False)

    save("resistant", "R")
    save("new", "I")
    run = stm.train("resistant", "logistic", "run", target={"profile": "MDR"}, **QUICK)
    pd.testing.assert_frame_equal(run.predictions, stm.read_csv("run/predictions.csv"))
    for command in ("predict", "evaluate", "explain"):
        assert "target.count_intermediate=true" in cli(f"{command} run=run data.path=new", 2)
    cli("predict run=run data.path=new target.count_intermediate=true output_dir=list")
    expected = stm.predict("resistant", run.model).risks["risk"]
    assert stm.read_csv("list/risks.csv")["risk"].tolist() == pytest.approx(expected.tolist())
    assert stm.evaluate("new", "run/folds/0", count_intermediate=True).predictions["label"].any()

    told = with_intermediate(run.model, True)
    with pytest.raises(stm.InputError, match="count_intermediate=true, so"):
        stm.explain_model("new", told, count_intermediate=False)
