"""Each command and each Python entry point, on a small cohort and on a large one."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import stm
from benchmarks.measure import Result, timed, watched
from benchmarks.scaling import STM
from stm.commands.explain import explain
from stm.data import build_snapshots, read_cohort

_SIZES = {
    "14 beds, 6 months": ["data.preset=unit"],
    "1,000 beds, 3 years": [
        "data.preset=hospital",
        "data.simulation.wards=40",
        "data.simulation.days=1095",
    ],
}


def run(seed: int, quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield Result("`stm --help`", timed(lambda: watched([*STM, "--help"], folder), 3))
        whole = {
            "experiment=quickstart": [],
            "experiment=stm_gnn_paper model=stm_gnn": [f"data.seed={seed}"],
        }
        for command, more in {} if quick else whole.items():
            seconds, peak = watched([*STM, "train", *command.split(), *more], folder)
            yield Result(f"`stm train {command}`", seconds, peak_gib=peak)
    for size, hospital in list(_SIZES.items())[: 1 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            yield from _commands(Path(folder), size, [*hospital, f"seed={seed}"])
            yield from _python(Path(folder), size, seed)


def _commands(folder: Path, size: str, hospital: list[str]) -> Iterator[Result]:
    def command(name: str, *options: str) -> Result:
        seconds, peak = watched([*STM, *name.split(), *options], folder)
        return Result(f"`stm {name}`, {size}", seconds, peak_gib=peak)

    data = "data.path=ward"
    yield command("simulate", *hospital, "output_dir=ward")
    yield command("check", data)
    for model in ("stm_gnn", "stm_gnn_pretrained"):
        yield command(f"train model={model} tuning.trials=0", data, f"output_dir={model}")
        yield command(f"predict run={model}", data)
    yield command("report", "runs=[stm_gnn,stm_gnn_pretrained]")
    yield command("explain run=stm_gnn_pretrained", data, f"patient={_carrier(folder)}")
    watched([*STM, "simulate", *hospital[:-1], "seed=1", "output_dir=other"], folder)
    yield command("evaluate run=stm_gnn_pretrained", "data.path=other")


def _python(folder: Path, size: str, seed: int) -> Iterator[Result]:
    """Imports are paid once in a session, so they are left out here."""
    cohort, trained = read_cohort(folder / "ward"), folder / "stm_gnn_pretrained"
    untuned = {"tuning": {"trials": 0}, "progress": False}
    calls: dict[str, Callable[[], object]] = {
        "read_cohort": lambda: read_cohort(folder / "ward"),
        "check": lambda: stm.check(cohort),
        "build_snapshots": lambda: build_snapshots(cohort)[-1],
        "train(model='logistic')": lambda: stm.train(
            cohort, "logistic", folder / "logistic", **untuned
        ),
        "predict": lambda: stm.predict(cohort, trained),
        "evaluate": lambda: stm.evaluate(folder / "other", trained, folder / "evaluated"),
        "compare": lambda: stm.compare([trained, folder / "logistic"], folder / "compared"),
        "explain(patient=...)": lambda: explain(
            cohort, None, folder / "explained", patient=_carrier(folder)
        ),
    }
    for name, call in calls.items():
        yield Result(f"Python `{name}`, {size}", timed(call))


def _carrier(folder: Path) -> str:
    return pd.read_csv(folder / "ward" / "truth" / "transmissions.csv")["patient_id"].iloc[-1]
