import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from stm.data.cohort.cohort import Cohort
from stm.data.targets.build import build_task
from stm.data.targets.summary import summarise
from stm.output import write_csv, write_json

MARKUP = "<img src=x onerror=alert(1)>$_{&|"
FAMILIES = {"last_result": "reference", "logistic": "classic", "knn": "classic"}


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def write_run():
    """Write a run folder on one small cohort, in which each model has the skill it is given."""
    generator = np.random.default_rng(0)
    ids = [f"MRN{number:04}" for number in range(80)]
    swabs = pd.DataFrame(
        {
            "patient_id": np.repeat(ids, 5),
            "sampled_at": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(np.repeat(np.arange(80), 5) + np.tile(np.arange(5) * 7, 80), "D"),
            "result": np.where(generator.random(400) < 0.3, "positive", "negative"),
        }
    )
    patients = pd.DataFrame({"patient_id": ids, "origin": [MARKUP, "home"] * 40})
    task = build_task(Cohort(swabs, patients=patients))
    targets = task.rows.filter(regex="^(target_id|subject.*|group|label|stratum_.*)$")
    targets = targets.astype(dict.fromkeys(targets.filter(regex="label|stratum_"), int))
    targets[f"stratum_species: {MARKUP}"] = (targets.label == 0) | (targets.index % 2 == 0)
    fold = {"fold": 0, "start": "2021-02-01", "end": "2021-04-18", "inner": 3}
    fold |= {"train": 90, "train_positives": 30, "test": 400, "test_positives": 120}
    cohort = summarise(task)

    def write(folder, skills, seed=0, keep=None, configuration="", **record):
        rows = targets if keep is None else keep(targets)
        tables, models = [], {}
        for name, skill in ({"last_result": 0.3, "logistic": 1.0} | skills).items():
            noise = np.random.default_rng([zlib.crc32(name.encode()), seed]).normal(size=len(rows))
            risk = expit(skill * rows.label + noise - 1)
            tables.append(rows.assign(model=name, seed=seed, risk=risk, decision=(risk > 0.4) * 1))
            models[name] = {
                "family": FAMILIES.get(name, "gnn"),
                "description": f"The model {name}",
                "variant_of": name.split("_no_")[0] if "_no_" in name else None,
                "configuration": name + configuration * (name in skills),
                "trials": 5,
            }
        write_csv(pd.concat(tables), folder / "predictions.csv")
        defaults = {
            "format": 1,
            "models": models,
            "protocol": "prospective",
            "target": {"unit": "swab", "outcome": "carriage"},
            "targets_fingerprint": "same",
            "folds": [fold],
            "split": "time",
            "evaluation": {"resamples": 200, "ensembles": False},
            "notes": [],
            "cohort": cohort,
        }
        write_json(defaults | record, folder / "run.json")
        return folder

    return write
