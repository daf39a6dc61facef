"""No text or exact value of one patient reaches a file that the docs call free of ids."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stm
from stm.commands.explain import explain
from stm.data import Cohort, ReadOptions, simulate

HOLD_IDS = re.compile(r"predictions\.csv$|/folds/|shap\.csv$")
BRIEF = {
    "catboost": {"iterations": 20},
    "random_forest": {"n_estimators": 3},
    "stm_gnn": {"epochs": 1},
    "gcn_in_ward": {"epochs": 1},
}


@pytest.fixture(autouse=True)
def two_shuffles(monkeypatch):
    """More would only repeat the same names."""
    monkeypatch.setattr("stm.explain.permutation.REPEATS", 2)


def personal(seed):
    """A cohort in which every column that takes text or numbers holds something of one patient."""
    rng = np.random.default_rng(seed)
    tables = simulate("paper", seed=seed, days=70, stay_days=15, importation=0.4).tables
    ids = tables["patients"]["patient_id"]
    born = pd.Timestamp("1930-01-01") + pd.to_timedelta(rng.permutation(20_000)[: len(ids)], "D")
    own = pd.DataFrame(
        {
            "name": [f"Secret{k}" for k in range(len(ids))],
            "family": [f"Secret kin {k // 4}" for k in range(len(ids))],
            "born": born.strftime("%Y-%m-%d"),
            "born_number": born.strftime("%Y%m%d"),
            "record": rng.integers(7_000_000, 8_000_000, len(ids)).astype(str),
            "mass": [f"{weight:.3f}7" for weight in rng.uniform(50, 99, len(ids))],
        },
        index=ids,
    )
    swabs, stays = tables["swabs"], tables["stays"]
    # A surface's swab names one patient too, who has lain in every bed.
    swabs = swabs.assign(patient_id=swabs["patient_id"].fillna(ids.iloc[0]))
    for name, table in {**tables, "swabs": swabs}.items():
        if name in ("swabs", "stays", "patients", "observations"):
            tables[name] = table.join(own, on="patient_id")
    swabs = tables["swabs"]
    grew = swabs["result"] == "positive"
    tables["swabs"] = swabs.assign(
        site=swabs["name"],
        condition=swabs["name"].where(rng.random(len(swabs)) < 0.7, "routine"),
        organism=("Klebsiella " + swabs["name"]).where(grew),
        specimen_id=swabs["name"] + "-" + swabs.index.astype(str),
    )
    tables["stays"]["ward_id"] = stays["ward_id"]
    isolates = tables["swabs"][grew]
    tables["susceptibilities"] = isolates[["specimen_id", "organism"]].assign(
        antibiotic=isolates["name"], interpretation=isolates["name"]
    )
    features = {"swabs": list(own), "stays": list(own)}
    cohort = Cohort(**tables, options=ReadOptions(features=features))
    return cohort, ["secret", *ids.str.lower(), *own.iloc[:, 2:].stack()]


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes().decode("latin-1")
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode("latin-1") for name in archive.namelist())


@pytest.mark.parametrize(
    ("seed", "model"),
    list(
        enumerate(
            [
                "logistic",
                "stm_gnn_pretrained",
                "catboost",
                "random_forest",
                "stm_gnn",
                "gcn_in_ward",
            ]
        )
    ),
)
def test_shared_files_hold_nothing_of_one_patient(tmp_path, monkeypatch, seed, model):
    cohort, secrets = personal(seed)
    if seed not in (0, 5):
        monkeypatch.setattr("stm.report.page.write_page", lambda comparison: None)
    stm.train(
        cohort,
        model,
        tmp_path / "run",
        params=BRIEF.get(model),
        target={"unit": "stay" if model.startswith("gcn") else "swab"},
        tuning={"trials": 0},
        cv={"folds": 1, "inner_folds": 1},
        evaluation={"resamples": 5},
        jobs=1,
        progress=False,
    )
    if model == "logistic":
        monkeypatch.setattr("stm.explain.permutation.REPEATS", 1)
        explain(cohort, tmp_path / "run", tmp_path / "explained")
        stm.evaluate(cohort, tmp_path / "run/folds/0", tmp_path / "evaluated")
    pattern = re.compile(
        "|".join(rf"(?<![\d.]){re.escape(secret)}(?!\d{{3}})" for secret in secrets)
    )
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert pattern.search(text_of(tmp_path / "run/predictions.csv").lower())
    shared = [path for path in files if not HOLD_IDS.search(path.as_posix())]
    assert len(shared) > 10
    found = {path.name: hit[0] for path in shared if (hit := pattern.search(text_of(path).lower()))}
    assert found == {}


def test_a_format_1_model_names_nobody_in_an_explanation(tmp_path, monkeypatch, no_page):
    """Such a model took any word on two rows for a category."""
    cohort, _ = personal(0)
    monkeypatch.setattr("stm.explain.permutation.REPEATS", 1)
    with monkeypatch.context() as old:
        old.setattr("stm.data.features.encoder.LEAST_PATIENTS", 1)
        stm.train(
            cohort,
            "logistic",
            tmp_path / "run",
            tuning={"trials": 0},
            cv={"folds": 1},
            jobs=1,
            progress=False,
        )
    assert "Secret" in Path(tmp_path, "run/model/0/tabular.json").read_text()
    shap = explain(cohort, tmp_path / "run").features.shap
    names = [name for each in shap for name in each.importance.index]
    assert "patients.name: rare values" in names
    assert not any("secret" in name.lower() for name in names)
