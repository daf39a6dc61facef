"""What a screening list must hold, whatever the export."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort, simulate
from stm.data.cohort.time_rule import date_text
from stm.data.record.export_day import list_day

QUICK = "model=logistic tuning.trials=0 cv.folds=1 cv.inner_folds=1 jobs=1 evaluation.resamples=5"
pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(scope="module")
def tables():
    made = simulate("unit", seed=3, days=120, importation=0.3).tables
    swabs = made["swabs"][["patient_id", "sampled_at", "reported_at", "result"]]
    return {"swabs": swabs, "stays": made["stays"]}


def save(folder, **tables):
    Path(folder).mkdir()
    for name, table in tables.items():
        table.to_csv(f"{folder}/{name}.csv", index=False)


def test_every_result_in_the_export_is_known_unless_a_date_is_given():
    swabs = pd.DataFrame(
        {
            "patient_id": list("abab"),
            "sampled_at": ["2022-05-02"] * 2 + ["2022-05-09"] * 2,
            "result": [0, 0, 1, 0],
        }
    )
    cohort = Cohort(
        swabs, pd.DataFrame({"patient_id": ["a", "b"], "start": "2022-05-01", "end": None})
    )
    today, dated = (
        stm.predict(cohort, as_of=day, model="stm_gnn_pretrained") for day in (None, "2022-05-10")
    )
    assert today.as_of == dated.as_of
    assert today.risks.set_index("subject_id")["known_positive"].to_dict() == {
        "a": True,
        "b": False,
    }
    assert today.risks["risk"].iloc[0] > 0.5 > today.risks["risk"].iloc[1]
    assert not dated.risks["known_positive"].any() and dated.risks["risk"].nunique() == 1
    with pytest.raises(stm.InputError, match="has a clock time"):
        stm.predict(cohort, as_of="2022-05-10 06:30", model="stm_gnn_pretrained")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("stays", {"start": ["2022-06-14"]}),
        ("stays", {"start": ["2022-04-03", "2022-04-09", "2022-04-20"], "end": "2022-04-28"}),
        ("stays", {"start": ["2032-03-02"]}),
        ("stays", {"start": ["2022-03-20"], "end": ["2022-04-06"]}),
        ("swabs", {"sampled_at": ["2023-03-02"], "result": "pos"}),
        ("swabs", {"sampled_at": ["2022-05-30"], "result": "pending"}),
        ("swabs", {"sampled_at": ["2022-03-02"], "reported_at": "2032-03-04", "result": "pos"}),
    ],
)
def test_plans_and_slips_do_not_move_the_day(name, rows):
    days = pd.date_range("2022-01-01", "2022-03-31")
    tables = {
        "swabs": pd.DataFrame({"patient_id": range(90), "sampled_at": days, "result": "neg"}),
        "stays": pd.DataFrame(
            {
                "patient_id": range(90),
                "start": days,
                "end": days.shift(5).where(days < "2022-03-26"),
            }
        ),
    }
    tables[name] = pd.concat(
        [tables[name].astype("str"), pd.DataFrame(rows).assign(patient_id="x")]
    )
    assert date_text(list_day(Cohort(**tables))) == "2022-04-01"


def test_moves_that_go_on_after_the_last_swab_are_real():
    days = pd.date_range("2022-01-01", "2022-03-31")
    swabs = pd.DataFrame({"patient_id": range(60), "sampled_at": days[:60], "result": "neg"})
    stays = pd.DataFrame(
        {"patient_id": range(90), "start": days, "end": days.shift(5).where(days < "2022-03-26")}
    )
    assert date_text(list_day(Cohort(swabs, stays))) == "2022-03-31"


def test_saved_options_are_never_dropped_to_get_past_a_fault(cli, tables):
    swabs = tables["swabs"].rename(columns={"result": "VRE result"}).assign(Result="negative")
    save("first", swabs=swabs, stays=tables["stays"])
    cli(f"train data.path=first 'data.columns.result=VRE result' {QUICK} output_dir=run")
    save(
        "slip", swabs=swabs.replace({"VRE result": {"positive": "posiive"}}), stays=tables["stays"]
    )
    assert "'posiive' is not a word" in cli("predict run=run data.path=slip", 2)
    save("gone", swabs=swabs.drop(columns="VRE result"), stays=tables["stays"])
    assert "'VRE result', which is not a header" in cli("predict run=run data.path=gone", 2)
    save("other", swabs=swabs.rename(columns={"VRE result": "MRSA"}), stays=tables["stays"])
    assert "trained on the screen 'VRE'" in cli(
        "predict run=run data.path=other data.columns.result=MRSA", 2
    )


def test_another_hospital_may_use_our_names(cli, tables):
    theirs = {
        name: table.rename(columns={"patient_id": "MRN", "result": "Outcome"})
        for name, table in tables.items()
    }
    save("first", lab=theirs["swabs"], moves=theirs["stays"])
    names = "data.tables.swabs=lab data.tables.stays=moves"
    names += " data.columns.patient_id=MRN data.columns.result=Outcome"
    cli(f"train data.path=first {names} {QUICK} output_dir=run")
    save("second", **tables)
    pd.testing.assert_frame_equal(*(stm.predict(path, "run").risks for path in ("first", "second")))


def test_a_model_answers_only_for_its_own_screen(cli, tables):
    both = pd.concat(
        [tables["swabs"].assign(screened_for=name) for name in ("CRE swab", "VRE swab")]
    )
    save("ward", swabs=both, stays=tables["stays"])
    cli(f"train data.path=ward 'data.screened_for=CRE swab' {QUICK} output_dir=run")
    for command in ("predict", "evaluate", "explain"):
        assert "another organism" in cli(
            f"{command} run=run data.path=ward 'data.screened_for=VRE swab'", 2
        )
    assert "another organism" in cli(
        "predict run=run data.path=ward 'data.screened_for=[CRE swab,VRE swab]'", 2
    )
    with pytest.raises(stm.InputError, match="another organism"):
        stm.predict(Cohort(both.query("screened_for == 'VRE swab'")), "run")
    save("renamed", swabs=tables["swabs"].assign(screened_for="CPE"), stays=tables["stays"])
    cli("predict run=run data.path=renamed data.screened_for=CPE")


def test_the_convention_for_end_dates_is_saved(cli, tables):
    day = pd.Timedelta(days=1)
    stays = tables["stays"].assign(
        **{c: pd.to_datetime(tables["stays"][c]).dt.floor("D") for c in ("start", "end")}
    )
    stays = stays[~(stays["end"] <= stays["start"])]
    save("ward", swabs=tables["swabs"], stays=stays.assign(end=stays["end"] - day))
    assert "data.end_dates=inclusive" in cli(f"train data.path=ward {QUICK} output_dir=run")
    assert "end_dates: inclusive" in Path("run/config.yaml").read_text()
    swab = pd.DataFrame({"patient_id": ["a"], "sampled_at": "2024-05-02", "result": "neg"})
    save(
        "new",
        swabs=swab,
        stays=pd.DataFrame({"patient_id": ["a"], "start": "2024-05-01", "end": "2024-05-09"}),
    )
    assert stm.predict("new", "run", "2024-05-09").risks["subject_id"].tolist() == ["a"]


def test_a_short_export_is_said_to_lack_history(cli, tables):
    save("ward", **tables)
    cli(f"train data.path=ward {QUICK} output_dir=run")
    assert "History is missing" not in cli("predict run=run data.path=ward")
    recent = tables["swabs"][pd.to_datetime(tables["swabs"]["sampled_at"]) > "2024-04-20"]
    save("short", swabs=recent, stays=tables["stays"])
    assert "History is missing" in cli("predict run=run data.path=short")
    assert "History is missing" in cli("predict model=stm_gnn_pretrained data.path=short")


def test_a_model_of_acquisition_lists_everyone(cli, tables):
    save("ward", **tables)
    cli(f"train data.path=ward target.outcome=acquisition {QUICK} output_dir=run")
    risks = stm.predict("ward", "run", output_dir="list").risks
    swabs, stays = tables["swabs"], tables["stays"]
    assert set(risks["subject_id"]) == set(stays["patient_id"][stays["end"].isna()])
    carriers = risks["subject_id"].isin(swabs["patient_id"][swabs["result"] == "positive"])
    assert carriers.any() and (risks["known_positive"] == carriers).all()
    assert risks["risk"][carriers].isna().all()
    assert (risks["reason"].str.startswith("not scored") == risks["risk"].isna()).all()
    assert "has been positive" in Path("list/screening.html").read_text()


def test_an_export_of_positives_alone_is_refused(tables):
    cohort = Cohort(tables["swabs"].query("result == 'positive'"), tables["stays"])
    with pytest.raises(stm.InputError, match="add the negative swabs"):
        stm.predict(cohort, model="stm_gnn_pretrained")


def test_every_command_shows_the_findings_and_stops_at_ids_that_do_not_join(cli, tables):
    save("ward", swabs=pd.concat([tables["swabs"], tables["swabs"][:4]]), stays=tables["stays"])
    patient = tables["swabs"]["patient_id"].iloc[0]
    commands = ["predict run=run/folds/0", "evaluate run=run/folds/0", f"explain patient={patient}"]
    for command in ["check", f"train {QUICK} output_dir=run", *commands]:
        assert "4 repeated" in cli(f"{command} data.path=ward")
    ids = tables["swabs"]["patient_id"]
    save("lower", swabs=tables["swabs"].assign(patient_id=ids.str.lower()), stays=tables["stays"])
    save("apart", swabs=tables["swabs"].assign(patient_id="LAB" + ids), stays=tables["stays"])
    for command in [f"train {QUICK}", *commands]:
        assert "data.ids=loose" in cli(f"{command} data.path=lower", 2)
        assert "data.columns.stays.patient_id" in cli(f"{command} data.path=apart", 2)
    assert "No other command runs" in cli("check data.path=lower")
    found = stm.predict({"path": "lower", "ids": "loose"}, "run").risks
    np.testing.assert_allclose(found["risk"], stm.predict("ward", "run").risks["risk"], atol=1e-6)
