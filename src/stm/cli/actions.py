"""Each command: from a job's config to its function, and its result to the terminal."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from stm.commands.sweep import Launcher, refuse_if_any_failed, run_sweep
from stm.errors import InputError
from stm.study.run_folder import output_folder

Config = dict[str, Any]


def run(command: str, configs: list[Config], sweep: bool, launcher: Launcher | None) -> None:
    output_dir = configs[0]["output_dir"]
    if command == "train":
        return _train(configs, sweep, launcher)
    if not sweep:
        return _ACTIONS[command](configs[0], output_dir)
    folder = output_folder(output_dir, "sweep")
    jobs = [(command, partial(_ACTIONS[command], config)) for config in configs]
    with run_sweep(jobs, {command: configs}, folder, launcher):
        return refuse_if_any_failed(folder)


def _train(configs: list[Config], sweep: bool, launcher: Launcher | None) -> None:
    from stm.commands.experiments import plan
    from stm.commands.report import show
    from stm.commands.train import train_jobs

    comparison = train_jobs(plan(configs), configs[0]["output_dir"], sweep=sweep, launcher=launcher)
    show(comparison)
    refuse_if_any_failed(comparison.output_dir)


def _report(config: Config, output_dir: Path | None) -> None:
    from stm.commands.report import report, show

    show(report(config.get("runs") or [], output_dir, **_given(config, "resamples", "ensembles")))


def _check(config: Config, output_dir: Path | None) -> None:
    from stm.commands.check import check, show
    from stm.commands.experiments import settings_in

    target, folder = settings_in(config).target, output_folder(output_dir, "check")
    show(
        check(
            config["data"], folder, rule=target.rule, count_intermediate=target.count_intermediate
        )
    )


def _predict(config: Config, output_dir: Path | None) -> None:
    from stm.commands.predict import predict
    from stm.report.screening.summary import show_screening

    folder = output_folder(output_dir, "predict")
    found = predict(
        config["data"], output_dir=folder, **_given(config, "run", "as_of", "model", "device")
    )
    show_screening(found.risks, found.as_of, found.model, found.notes, folder)


def _evaluate(config: Config, output_dir: Path | None) -> None:
    from stm.commands.evaluate import evaluate
    from stm.commands.report import show

    if not _given(config, "run"):
        raise InputError("Say which trained model to score: run=OUTPUT_DIR of `stm train`.")
    show(evaluate(config["data"], config["run"], output_dir, **_given(config, "model", "device")))


def _explain(config: Config, output_dir: Path | None) -> None:
    from stm.commands.explain import explain, show

    options = _given(config, "run", "patient", "as_of", "top", "seed", "model", "device")
    show(explain(config["data"], output_dir=output_folder(output_dir, "explain"), **options))


def _simulate(config: Config, output_dir: Path | None) -> None:
    from shlex import quote

    from stm.commands.simulate import simulate_source

    if output_dir is None:
        raise InputError("Say where to write the cohort: output_dir=NEW_FOLDER")
    options = _given(config, "seed", "transfers", "chart_events", "random_cultures")
    simulate_source(config["data"], output_dir, **options)
    print(f"Wrote {output_dir}. Next: stm check data.path={quote(str(output_dir))}")


def _given(config: Config, *keys: str) -> Config:
    return {key: config[key] for key in keys if config.get(key) is not None}


_ACTIONS: dict[str, Callable[[Config, Path | None], None]] = {
    "check": _check,
    "evaluate": _evaluate,
    "explain": _explain,
    "predict": _predict,
    "report": _report,
    "simulate": _simulate,
}
