import runpy
from pathlib import Path

import pandas as pd
import pytest
import yaml

import stm
from stm.data import Cohort, simulate
from stm.errors import InputError

QUICK = {"tuning": {"trials": 0}, "cv": {"folds": 1}, "evaluation": {"resamples": 5}, "jobs": 1}


def ward():
    """Bob, found on the 3rd, has been beside Ann since the 8th. Cy awaits a result."""
    stays = [("ann", 1, "1"), ("bob", 8, "1"), ("cy", 1, "2"), ("di", 11, "3"), ("ed", 1, "4")]
    swabs = [(name, 1, "neg") for name in ("ann", "cy", "ed")] + [
        ("bob", 3, "pos"),
        ("cy", 11, None),
    ]
    stays, swabs = (
        pd.DataFrame(
            [(a, f"2024-05-{b:02}", c) for a, b, c in rows], columns=["patient_id", *names]
        )
        for rows, names in ((stays, ["start", "room_id"]), (swabs, ["sampled_at", "result"]))
    )
    return Cohort(
        swabs.assign(screened_for="CPE PCR"),
        stays.assign(end=None, ward_id="W", bed_id=list("abaaa")),
    )


def test_who_is_selected_and_why(tmp_path):
    found = stm.predict(ward(), model="transmission", top=2, output_dir=tmp_path)
    risks = found.risks.set_index("subject_id")
    assert set(risks["subject"]) == {"patient"}
    assert set(risks["screened_for"]) == {"CPE"}
    assert risks["reason"][["ann", "bob", "di"]].tolist() == [
        "4 days beside a room-mate found positive on 3 May",
        "found positive on 3 May",
        "no result since admission on 11 May",
    ]
    assert risks["rank"].dropna().tolist() == [1, 2, 3]
    assert set(risks.index[risks["rank"].isna()]) == {"bob", "cy"}
    assert risks["selected"].tolist() == (risks["rank"] <= 2).fillna(False).tolist()
    assert risks.index[risks["swab_pending"]].tolist() == ["cy"]
    assert risks.loc["cy", "last_swab"] == pd.Timestamp("2024-05-11")
    assert "<h1>CPE screening list for 2024-05-12" in (tmp_path / "screening.html").read_text()
    asked = stm.predict(ward(), model="transmission", subjects=["room"]).risks
    assert asked["subject_id"].sort_values().tolist() == list("1234")


def test_explain_accounts_for_the_listed_risk(tmp_path):
    risk = stm.predict(ward(), model="transmission").risks.set_index("subject_id")["risk"]["ann"]
    account = stm.explain_model(ward(), output_dir=tmp_path, patient="ann").account
    assert account.table["part"].sum() == pytest.approx(risk, abs=1e-3)
    assert account.table["reason"][0] in (tmp_path / "explain.html").read_text()
    assert "room" in account.table["cause"][:2].tolist()


def test_removing_the_stated_cause_lowers_the_risk_most():
    root = Path(__file__).parents[2]
    faithful = runpy.run_path(str(root / "benchmarks" / "reasons.py"))["faithful"]
    assert faithful(3, top=1)["transmission"].all()


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """Two screens on one sheet, and a log of moves, under a hospital's own headers."""
    folder, tables = (
        tmp_path_factory.mktemp("export"),
        simulate("unit", 4, days=80, importation=0.3).tables,
    )
    swabs, stays = Cohort(**tables).swabs, tables["stays"]
    screens = [
        swabs.assign(test="MRSA screen"),
        swabs.assign(test="CPE ${screen}", result=swabs["result"].to_numpy()[::-1]),
    ]
    swabs = pd.concat(screens)
    laboratory = {
        "Hosp No.": swabs["patient_id"],
        "Test": swabs["test"],
        "Collected": swabs["sampled_at"].dt.strftime("%d/%m/%Y"),
        "Finding": swabs["result"].map({1: "Isolated", 0: "NOT isolated"}),
    }
    pd.DataFrame(laboratory).to_excel(folder / "lab.xlsx", sheet_name="Micro", index=False)
    first = ~stays.duplicated("admission_id")
    leaving = stays.drop_duplicates("admission_id", keep="last").dropna(subset="end")
    log = pd.concat(
        [
            stays.assign(Code=first.map({True: "A01", False: "A02"}), When=stays["start"]),
            leaving.assign(Code="A03", When=leaving["end"]),
        ]
    )
    names = {"patient_id": "MRN", "ward_id": "Unit", "room_id": "Bay", "bed_id": "Bed"}
    log[[*names, "Code", "When"]].rename(columns=names).to_csv(folder / "adt.csv", index=False)
    return folder


def test_from_a_draft_to_one_list_for_several_screens(export, tmp_path):
    with pytest.raises(InputError, match="draft in"):
        stm.check(export, tmp_path)
    draft = tmp_path / "data.yaml"
    guessed = yaml.safe_load(draft.read_text())
    assert guessed["tables"] == {"moves": "adt.csv", "swabs": "Micro"}
    assert guessed["words"] == {"negative": "NOT isolated", "positive": "Isolated"}
    assert guessed["columns"]["moves"]["event"] == "Code"
    assert len(stm.check(draft).cohort.stays) > 50
    for command in (
        stm.train,
        stm.fit_transmission,
        lambda data: stm.predict(data, model="transmission"),
    ):
        with pytest.raises(InputError, match="is a draft"):
            command(draft)

    draft.write_text(draft.read_text().replace("confirmed: false", "confirmed: true"))
    with pytest.raises(InputError, match="there already"):
        stm.check(export, tmp_path)
    screens = {"data.screened_for": ["MRSA screen", "CPE ${screen}"]}
    stm.train(draft, "logistic", tmp_path / "trained", sweep=screens, progress=False, **QUICK)
    jobs = sorted((tmp_path / "trained").glob("[01]_*"))
    both = stm.predict(draft, tmp_path / "trained", top=3, output_dir=tmp_path / "today")
    assert both.screens == ["MRSA", "CPE"]
    assert both.risks["selected"].sum() == 3
    assert both.risks["subject_id"].is_unique
    alone = [stm.predict(export, job).risks.set_index("subject_id") for job in jobs]
    for row in both.risks[both.risks["selected"]].itertuples():
        due = [
            each.loc[row.subject_id] for each in alone if not each["last_positive"][row.subject_id]
        ]
        assert row.risk == pytest.approx(1 - pd.Series([1 - each["risk"] for each in due]).prod())
        assert set(row.screened_for.split(", ")) == {each["screened_for"] for each in due}
    with pytest.raises(InputError, match="one model for each screen"):
        stm.predict(draft, [jobs[0], jobs[0]])
