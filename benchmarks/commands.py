"""Each command, from the shell and from Python, on a small cohort and on a long one."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import stm
import stm.data
from benchmarks.measure import STM, Result, timed, watched

SMALL, LONG, LARGE = "14 beds, 6 months", "25 beds, 16 years", "1,000 beds, 3 years"
_HOSPITALS = {
    SMALL: {"preset": "unit"},
    LONG: {"preset": "hospital", "wards": 1, "days": 5844},
    LARGE: {"preset": "hospital", "wards": 40, "days": 1095},
}
_NETWORK = {"params": {"epochs": 5}, "tuning": {"trials": 0}}


def run(seed: int, quick: bool, sizes: tuple[str, ...] = (SMALL, LONG)) -> Iterator[Result]:
    for size in (SMALL,) if quick else sizes:
        with tempfile.TemporaryDirectory() as folder:
            shell = each_command(Path(folder), _HOSPITALS[size], seed)
            for name, (seconds, peak) in shell.items():
                yield Result(f"`stm {name}`, {size}", seconds, peak_gib=peak)
            for name, call in _from_python(Path(folder)).items():
                yield Result(f"Python `{name}`, {size}", timed(call))


def simulated(folder: Path, size: str, seed: int) -> None:
    """Two cohorts of this size, `ward` and `other`."""
    for number, name in enumerate(("ward", "other")):
        stm.simulate(folder / name, seed=seed + number, **_HOSPITALS[size])


def each_command(folder: Path, hospital: dict, seed: int) -> dict[str, tuple[float, float]]:
    """Seconds and GiB. Epochs and draws are fixed, so that the work grows only with the data."""
    found = {}

    def command(name: str, *options: str) -> None:
        found[name] = watched([*STM, *name.split(), *options], folder)

    given = [f"data.{'simulation.' * (key != 'preset')}{key}={v}" for key, v in hospital.items()]
    command("simulate", *given, f"seed={seed}", "output_dir=ward")
    stm.simulate(folder / "other", seed=seed + 1, **hospital)
    data = "data.path=ward"
    command("check", data)
    command("train", data, "output_dir=default")
    command("train model=stm_gnn tuning.trials=0 model.epochs=5", data, "output_dir=network")
    command("predict", data, "run=default")
    command("evaluate", "data.path=other", "run=default")
    command("report", "runs=[network,default]")
    command("explain", data, "run=default", f"patient={_carrier(folder)}")
    command("transmission draws=50", data)
    return found


def _from_python(folder: Path) -> dict[str, Callable[[], object]]:
    """Imports, and reading the cohort, are paid once in a session, and so left out."""
    cohort, trained = stm.data.read_cohort(folder / "ward"), folder / "default"
    stm.train("simulated", output_dir=folder / "warm", cv={"folds": 1}, progress=False)
    return {
        "check": lambda: stm.check(cohort),
        "train": lambda: stm.train(cohort, None, folder / "a", progress=False),
        "train('stm_gnn')": lambda: stm.train(
            cohort, "stm_gnn", folder / "b", progress=False, **_NETWORK
        ),
        "predict": lambda: stm.predict(cohort, trained),
        "evaluate": lambda: stm.evaluate(folder / "other", trained, folder / "c"),
        "compare": lambda: stm.compare([trained, folder / "network"], folder / "d"),
        "explain_model": lambda: stm.explain_model(
            cohort, trained, folder / "e", patient=_carrier(folder)
        ),
        "fit_transmission": lambda: stm.fit_transmission(cohort, draws=50),
    }


def _carrier(folder: Path) -> str:
    return pd.read_csv(folder / "ward" / "truth" / "transmissions.csv")["patient_id"].iloc[-1]
