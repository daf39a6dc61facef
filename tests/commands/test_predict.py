from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort, read_cohort
from stm.data.cohort.time_rule import date_text
from stm.data.record.export_day import list_day
from stm.output import read_json

SUBJECT = ["subject", "subject_id", "ward_id", "room_id"]
QUICK = {"tuning": {"trials": 0}, "cv": {"folds": 2, "inner_folds": 1}, "jobs": 1}
pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(scope="module")
def cohort(small_ward):
    return read_cohort(small_ward)


@pytest.fixture(scope="module")
def runs(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "sweep"
    stm.train(cohort, ["stm_gnn", "logistic"], folder, params={"epochs": 4}, **QUICK)
    return {"stm_gnn": folder / "0_stm_gnn", "logistic": folder / "1_logistic"}


def changed(cohort, **tables):
    return Cohort(**{**cohort.tables(), **tables})


def exported_on(cohort, date):
    """What an export at 00:00 on the date would hold."""
    swabs, stays = cohort.swabs.query("sampled_at < @date"), cohort.stays.query("start <= @date")
    late = ~(swabs["reported_at"] < date)
    return changed(
        cohort,
        swabs=swabs.assign(**{c: swabs[c].mask(late) for c in ("result", "reported_at")}),
        stays=stays.assign(end=stays["end"].where(stays["end"] <= date)),
        observations=cohort.observations.query("observed_at <= @date"),
        contacts=cohort.contacts.query("contact_at <= @date"),
    )


@pytest.mark.parametrize("model", ["stm_gnn", "logistic"])
def test_a_folds_model_repeats_cross_validation(cohort, runs, model):
    table = stm.read_csv(runs[model] / "predictions.csv")
    routine = table.query("model == @model and condition == 'routine' and cleaning.isna()")
    compared = []
    for (fold, date), expected in routine.groupby(["fold", "time"]):
        found = stm.predict(exported_on(cohort, date), runs[model] / f"folds/{fold}", date)
        both = expected.merge(found.risks, on=SUBJECT)
        np.testing.assert_allclose(both["risk_x"], both["risk_y"], atol=1e-6)
        assert not any("better than" in note for note in found.notes)
        compared += list(both["subject"])
    assert len(compared) > 0.9 * len(routine)
    assert set(compared) == {"patient", "bed", "room"}


def test_everyone_present_is_ranked_even_if_never_seen(cohort, runs):
    new = {"patient_id": "new", "ward_id": "W9", "room_id": "R9", "bed_id": "B9"}
    stays = pd.concat([cohort.stays, pd.DataFrame([new | {"start": pd.Timestamp("2024-04-20")}])])
    risks = stm.predict(changed(cohort, stays=stays), runs["stm_gnn"]).risks
    patients = risks.query("subject == 'patient'")["subject_id"]
    assert sorted(patients) == sorted(stays["patient_id"][stays["end"].isna()])
    assert {"new", "R9", "B9"} < set(risks["subject_id"])
    assert risks["risk"].is_monotonic_decreasing
    assert risks["risk"].between(0, 1, "neither").all()


def test_notes_say_how_the_data_differ(cohort, runs):
    patients = cohort.patients.drop(columns="sex").assign(age=cohort.patients["age"] * 12, bmi=20)
    notes = " ".join(stm.predict(changed(cohort, patients=patients), runs["logistic"]).notes)
    assert "trained with patients.sex, which these data lack" in notes
    assert "not trained with patients.bmi" in notes
    assert "100% of the values of patients.age are outside" in notes
    assert "better than" in " ".join(stm.predict(cohort, runs["logistic"], "2024-02-01").notes)
    assert "stale" in " ".join(stm.predict(cohort, runs["logistic"], "2024-09-01").notes)
    with pytest.raises(stm.InputError, match="choose as_of"):
        stm.predict(cohort, runs["logistic"], "2204-02-01")


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ([None, None], "2024-01-11"),
        ([None, "2024-01-13 15:00"], "2024-01-14"),
        ([None, "2024-03-01"], "2024-01-11"),
        (["2024-01-05", "2024-01-10"], "2024-01-09"),
    ],
)
def test_the_default_date(ends, expected):
    swabs = pd.DataFrame({"patient_id": ["b"], "sampled_at": "2024-01-10", "result": "neg"})
    stays = pd.DataFrame({"patient_id": ["a", "b"], "start": "2024-01-01", "end": ends})
    assert date_text(list_day(Cohort(swabs, stays))) == expected


def test_ids_stay_text_and_join_back(cli, cohort):
    present = cohort.stays["patient_id"][cohort.stays["end"].isna()]
    odd = ["=1+1", "007", "7", "'x", "@a", "-1", "{=A1}", "<b>x</b>", "null", "1e5"]
    renamed = dict(zip(present, odd, strict=False))
    tables = {name: t.replace({"patient_id": renamed}) for name, t in cohort.tables().items()}
    tables["swabs"] = tables["swabs"].query("subject == 'patient'")
    stm.train(Cohort(**tables), "logistic", "run", **QUICK)
    found = stm.predict(Cohort(**tables), "run", output_dir="list", subjects=["patient", "bed"])
    assert set(found.risks["subject"]) == {"patient"}
    assert "leaves out 14 beds" in found.notes[0]

    ids = list(found.risks["subject_id"])
    assert set(odd) <= set(ids)
    assert list(stm.read_csv("list/risks.csv")["subject_id"]) == ids
    sheet = pd.read_excel("list/risks.xlsx", engine="calamine", dtype=object, na_filter=False)
    assert list(sheet["subject_id"]) == ids
    assert "<b>x" not in Path("list/screening.html").read_text()
    tested = stm.read_csv("run/predictions.csv")["subject_id"]
    assert tested.isin(tables["swabs"]["patient_id"]).all()
    assert (tested == "=1+1").any()
    for file in Path().rglob("*.csv"):
        cells = pd.read_csv(file, dtype=str, na_filter=False).stack()
        assert not cells.str.startswith(("=", "@")).any()
    assert not any(b"=1+1" in file.read_bytes() for file in Path("run/model").rglob("*.*"))


def test_a_list_is_never_replaced(cli, runs, small_ward):
    line = f"predict run={runs['logistic']} data.path={small_ward} output_dir="
    Path("mine.txt").write_text("kept")
    for _ in range(2):
        cli(f"{line}. as_of=2024-04-01")
    before = Path("risks.csv").read_bytes()
    assert "differ in: as_of" in cli(f"{line}. as_of=2024-04-02", 2)
    assert Path("risks.csv").read_bytes() == before
    assert "another command" in cli(f"{line}{runs['logistic']}", 2)
    Path(".identity.json").unlink()
    assert "already holds risks.csv" in cli(f"{line}.", 2)


def test_evaluate_never_scores_what_was_trained_on(cli, cohort, runs):
    with pytest.raises(stm.InputError, match="no result that the model was not trained on"):
        stm.evaluate(cohort, runs["stm_gnn"])
    stm.evaluate(cohort, runs["stm_gnn"] / "folds/1", "later")
    tested = stm.read_csv(runs["stm_gnn"] / "predictions.csv").query("model == 'stm_gnn'")
    both = stm.read_csv("later/predictions.csv").merge(tested.query("fold == 1"), on="target_id")
    assert len(both) == (tested["fold"] == 1).sum()
    np.testing.assert_allclose(both["risk_x"], both["risk_y"], atol=1e-6)
    assert "later data of the same cohort" in read_json(Path("later/run.json"))["notes"][0]


def test_a_stay_model_predicts_and_is_evaluated(cli, cohort):
    stm.train(cohort, "gcn_in_ward", "run", params={"epochs": 2}, target={"unit": "stay"}, **QUICK)
    other = stm.simulate("other", "unit", seed=2, days=60).cohort
    risks = stm.predict(other, "run").risks
    assert set(risks["subject_id"]) == set(other.stays["patient_id"][other.stays["end"].isna()])
    assert "gcn_in_ward" in set(stm.evaluate(other, "run", "scored").metrics["model"])
    assert "same weeks" in " ".join(read_json(Path("scored/run.json"))["notes"])


def test_evaluate_scores_another_hospital_beside_the_references(cli, runs):
    cli("simulate output_dir=other seed=7 data.simulation.days=60")
    assert "external validation" in cli(
        f"evaluate run={runs['stm_gnn']} data.path=other output_dir=e"
    )
    assert set(stm.read_csv("e/metrics.csv")["model"]) == {"stm_gnn", "logistic", "last_result"}
