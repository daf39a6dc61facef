"""Each command: from a job's config to its function, and its result to the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from stm.cli.job import Job
from stm.errors import InputError
from stm.study.run_folder import output_folder

if TYPE_CHECKING:
    from stm.data.cohort.cohort import Cohort
    from stm.study.predictor import Predictor


def train(job: Job) -> None:
    from stm.commands.sources import SOURCE_KEYS, load_cohort
    from stm.commands.train import train_one

    data, spec, settings = job.config["data"], job.model, job.settings
    source = {key: data[key] for key in SOURCE_KEYS if key in data}
    folder = train_one(
        load_cohort(data), spec, settings, job.config["output_dir"], source, job.sweep
    )
    if job.sweep is None:
        report_sweep(folder)


def report_sweep(folder: Path) -> None:
    from stm.commands.report import report, show

    show(report([folder]))


def report(job: Job) -> None:
    from stm.commands.report import report, show

    show(report(job.config.get("runs") or [], **job.given("output_dir", "resamples", "ensembles")))


def check(job: Job) -> None:
    from stm.commands.check import check, show
    from stm.commands.sources import load_cohort

    target, cohort = job.settings.target, load_cohort(job.config["data"])
    folder = (
        output_folder(job.config["output_dir"], "check") if len(cohort.susceptibilities) else None
    )
    show(check(cohort, folder, rule=target.rule, count_intermediate=target.count_intermediate))


def predict(job: Job) -> None:
    from stm.commands.predict import predict
    from stm.report.screening_summary import show_screening

    predictor = _predictor(job)
    cohort = _cohort_for(job, predictor)
    folder = output_folder(job.config["output_dir"], "predict")
    found = predict(cohort, predictor, job.config.get("as_of"), folder)
    show_screening(found.risks, found.as_of, found.model, found.notes, folder)


def evaluate(job: Job) -> None:
    from stm.commands.evaluate import evaluate
    from stm.commands.report import show

    if "run" not in job.given("run"):
        raise InputError("Say which trained model to score: run=OUTPUT_DIR of `stm train`.")
    cohort = _cohort_for(job, _predictor(job))
    show(evaluate(cohort, **job.given("run", "output_dir"), **_model_options(job)))


def explain(job: Job) -> None:
    from stm.commands.explain import explain, show

    paths_only = "patient" in job.given("patient") and not (
        job.given("run") or job.was_typed("model")
    )
    predictor = None if paths_only else _predictor(job)
    cohort = _cohort_for(job, predictor)
    folder = output_folder(job.config["output_dir"], "explain")
    show(
        explain(
            cohort, predictor, output_dir=folder, **job.given("patient", "as_of", "top", "seed")
        )
    )


def simulate(job: Job) -> None:
    data, folder = job.config["data"], job.config["output_dir"]
    if folder is None:
        raise InputError("Say where to write the cohort: output_dir=NEW_FOLDER")
    seed = job.settings.seed if "seed" in job.typed else data.get("seed", 0)
    if data["source"] == "mimic3":
        from stm.data.simulation.mimic import write_mimic3

        write_mimic3(folder, seed=seed, **job.given("transfers", "chart_events", "random_cultures"))
    elif other := sorted(
        set(data) - {"source", "path", "preset", "seed", "simulation"} | set(job.given("transfers"))
    ):
        raise InputError(f"'{other[0]}' is not an option here. See: stm simulate --help")
    else:
        from stm.commands.simulate import simulate

        simulate(folder, data.get("preset", "paper"), seed, **data.get("simulation", {}))
    print(f"Wrote {folder}. Next: stm check data.path={folder}")


def _model_options(job: Job) -> dict[str, Any]:
    from stm.study.nested import choose_device

    # One pass over the history is over before a GPU has started, so it is used only on request.
    device = choose_device("cuda") if job.settings.device == "cuda" else "cpu"
    return {"model": job.model if job.was_typed("model") else None, "device": device}


def _predictor(job: Job) -> "Predictor":
    from stm.study.model_folder import open_model

    return open_model(job.config.get("run"), **_model_options(job))


def _cohort_for(job: Job, predictor: "Predictor | None") -> "Cohort":
    from stm.commands.sources import load_as_trained

    trained = predictor.training.get("data_options", {}) if predictor else {}
    return load_as_trained(job.config["data"], trained)
