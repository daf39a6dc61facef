"""The guides, followed word for word."""

import doctest
import importlib
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import pandas as pd

import stm
from stm.data import simulate

DOCS = Path(__file__).parents[2] / "docs"


def follow(page, cli, quicker=""):
    """Save each block that starts with a file's name, and run the others."""
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), re.S):
        if file := re.match(r"# (\w+\.(py|yaml))\n", block):
            Path(file[1]).write_text(block)
        elif language == "python":
            exec(compile(block, page, "exec"), names)
        else:
            for line in block.splitlines():
                cli(line.removeprefix("stm ") + quicker * line.startswith("stm train"))
    return names


def test_python_guide(cli, no_page):
    names = follow("python.md", cli)
    assert names["screening"].risks["risk"].between(0, 1).all()
    assert "sage" in set(stm.read_csv("sage/predictions.csv")["model"])
    assert "model=PATH" in cli("predict run=sage data.path=ward", 2)


def test_screening_guide(cli):
    tables = simulate("unit", seed=3, wards=3, days=60, clock_times=False).tables
    swabs, stays = tables["swabs"], tables["stays"]

    def dates(times):
        return pd.to_datetime(times).dt.strftime("%d/%m/%Y")

    screens = pd.concat(swabs.assign(test=f"{name} screen") for name in ("MRSA", "VRE", "CPE"))
    laboratory = {
        "Hosp No.": screens["patient_id"].str[1:],
        "Test": screens["test"],
        "Collected": dates(screens["sampled_at"]),
        "Authorised": dates(screens["reported_at"]),
        "Outcome": screens["result"].map({"positive": "Growth", "negative": "No growth"}),
    }
    Path("exports").mkdir()
    with pd.ExcelWriter("exports/lab.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame(laboratory).to_excel(book, sheet_name="Micro", index=False, startrow=2)
        book.sheets["Micro"].write(0, 0, "St Elsewhere, spring")
    moved = stays.duplicated("admission_id").map({False: "A01", True: "A02"})
    left = stays.drop_duplicates("admission_id", keep="last").dropna(subset="end")
    log = pd.concat([stays.assign(event=moved), left.assign(event="A03", start=left["end"])])
    columns = {"MRN": log["patient_id"].str[1:], "Event": log["event"], "Time": dates(log["start"])}
    places = {"Unit": log["ward_id"], "Bay": log["room_id"], "Bed": log["bed_id"]}
    pd.DataFrame(columns | places).to_csv("exports/adt.csv", index=False)

    commands = re.findall(r"```sh\nstm (.*?)\n```", (DOCS / "screening.md").read_text())
    assert "draft" in cli(commands[0], 2)
    draft = Path("data.yaml")
    draft.write_text(draft.read_text().replace("confirmed: false", "confirmed: true"))
    _, check, train, predict = commands
    for command in (check, f"{train} tuning.trials=0 cv.folds=1 jobs=1", predict):
        cli(command)
    still_there = set(stays["patient_id"][stays["end"].isna()].str[1:])
    listed = stm.read_csv("today/risks.csv")
    assert set(listed["subject_id"]) == still_there
    assert listed["selected"].sum() == min(20, listed["rank"].count()) > 0
    page = Path("today/screening.html").read_text()
    assert "MRSA, VRE and CPE screening list" in page
    assert all(name in page for name in still_there)
    assert Path("trained/report.html").exists()


def test_one_of_each_is_added_from_outside_the_package(cli, no_page):
    follow("contributing.md", cli, " tuning.trials=0 cv.folds=1 jobs=1")
    tested = stm.read_csv("first/predictions.csv").query("model == 'bayes'")
    assert len(tested) > 20 and tested["subject_id"].is_unique
    assert "a subject's first swab" in Path("first/run.json").read_text()
    assert '"weekend"' in "".join(file.read_text() for file in Path("first/model").rglob("*.json"))
    positives = (simulate("unit").cohort.swabs["result"] == 1).sum()
    assert cli("clinic:count data=clinic.yaml data.days=182").strip() == str(positives)


def test_the_examples_in_the_docstrings_run(cli):
    """Those of the commands are run by the tests of notebooks."""
    source, tried = DOCS.parent / "src", 0
    for file in source.rglob("*.py"):
        if ">>>" in file.read_text() and file.stem not in stm.commands.COMMANDS:
            name = ".".join(file.relative_to(source).with_suffix("").parts)
            outcome = doctest.testmod(importlib.import_module(name))
            assert not outcome.failed
            tried += outcome.attempted
    assert tried > 50


def test_every_setting_is_documented():
    page = (DOCS / "commands.md").read_text()
    for name, value in asdict(stm.Settings()).items():
        for key in [f"{name}.{part}" for part in value] if isinstance(value, dict) else [name]:
            assert f"`{key}`" in page


def test_the_changelog_shows_what_an_old_model_holds(cli, capsys):
    shutil.unpack_archive(DOCS.parent / "tests/study/format_1/saved.zip")
    shutil.copytree("stm_gnn_pretrained", "trained/model")
    exec(re.search(r"```python\n(.*?)```", (DOCS.parent / "CHANGELOG.md").read_text(), re.S)[1], {})
    assert "categories patients.sex" in capsys.readouterr().out
