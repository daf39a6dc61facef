"""Made these files, from simulated data. They stand for what users have saved, so do not remake
them to get a test to pass: a change that breaks them needs a new format number.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

import stm
from stm.output import write_csv

HERE = Path(__file__).parent
NETWORK = {"epochs": 5, "hidden_channels": 4}
MODELS = {
    "stm_gnn": NETWORK,
    "stm_gnn_pretrained": {},
    "gat": NETWORK,
    "graphsage": NETWORK,
    "lstm": NETWORK,
    "tgn": NETWORK,
    "gcn_in_ward": {"epochs": 5, "hidden": 4},
    "last_result": {},
    "logistic": {},
    "knn": {"save_rows": True, "n_neighbors": 5},
    "random_forest": {"n_estimators": 2},
    "catboost": {"iterations": 3, "depth": 2},
}

with tempfile.TemporaryDirectory() as scratch:
    kept, risks = Path(scratch, "kept"), []
    stm.simulate(kept / "ward", "unit", seed=4, days=42, importation=0.3, record_contacts=False)
    shutil.rmtree(kept / "ward/truth")
    for name, params in MODELS.items():
        run = Path(scratch, name)
        stm.train(
            kept / "ward",
            name,
            run,
            params=params,
            target={"unit": "stay" if name.startswith("gcn") else "swab"},
            tuning={"trials": 0},
            cv={"folds": 1, "inner_folds": 1},
            jobs=1,
        )
        shutil.copytree(run / "model", kept / name, ignore=shutil.ignore_patterns("references"))
        risks.append(stm.predict(kept / "ward", run).risks.assign(model=name))
    write_csv(pd.concat(risks)[["model", "subject_id", "risk"]], kept / "risks.csv")
    (kept / "run").mkdir()
    for name in ("run.json", "predictions.csv", "metrics.csv"):
        shutil.copy(Path(scratch, "stm_gnn", name), kept / "run")
    shutil.make_archive(str(HERE / "saved"), "zip", kept)
