"""Logging a run to MLflow. Only what is named here is sent, and never a file or a row."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from stm.errors import InputError, import_extra
from stm.keys import leaves, types_of
from stm.output import read_csv, read_json
from stm.report.runs import settings_of
from stm.settings import Settings
from stm.study.run_folder import digest

_STRATA = (
    *("all", "clinical", "environmental"),
    *("never_positive", "known_carrier", "never_positive_patients"),
)
_MOST_METRICS, _MOST_PARAMETERS = 900, 100
"""In one request."""


class Tracker:
    """Opens the store at once, so that a mistake in its name costs no training.

    Args:
        store: a tracking URI, or a folder for an SQLite database.
    """

    def __init__(self, store: str) -> None:
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        self._mlflow = import_extra("mlflow", "mlflow")
        artefacts = None
        if "://" not in store:
            folder = Path(store).expanduser().resolve()
            folder.mkdir(parents=True, exist_ok=True)
            store, artefacts = f"sqlite:///{folder.as_posix()}/mlflow.db", folder.as_uri()
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "stm")
        try:
            self._client = self._mlflow.MlflowClient(store)
            found = self._client.get_experiment_by_name(name)
            self._experiment = (
                found.experiment_id if found else self._client.create_experiment(name, artefacts)
            )
        except Exception as error:  # Each kind of store has errors of its own.
            raise InputError(f"The MLflow store cannot be opened: {error}") from error

    def log(self, folder: Path) -> None:
        """One MLflow run for each model. What is there already is not logged again."""
        record, metrics = (
            read_json(folder / "run.json"),
            read_csv(folder / "metrics.csv", ["model"]),
        )
        curves = folder / "curves.csv"
        curves = read_csv(curves, ["model", "fold"]) if curves.exists() else pd.DataFrame()
        allowed = types_of(Settings)
        settings = {k: v for k, v in settings_of(folder / "config.yaml").items() if k in allowed}
        for name, model in record["models"].items():
            chosen = {f"fold_{k}": each for k, each in enumerate(model["parameters"])}
            parameters = settings | {"model": name, "seed": record["seed"]}
            parameters |= {key: value for key, _, value in leaves(chosen)}
            key = digest([model["configuration"], record["seed"], record["evaluation"]])
            own = [
                table[table["model"] == name] if len(table) else table
                for table in (metrics, curves)
            ]
            tags = {"stm.run": key, "stm.version": record["versions"]["stm"]}
            try:
                self._send(
                    name, tags | {"cohort": record["cohort_name"]}, parameters, _points(*own)
                )
            except self._mlflow.MlflowException as error:
                raise InputError(
                    f"The results are in {folder}, but MLflow did not take them: {error}\n"
                    "The same command and output_dir log them without training again."
                ) from error

    def _send(
        self, name: str, tags: dict[str, str], parameters: dict[str, Any], points: list[tuple]
    ) -> None:
        client, entities = self._client, self._mlflow.entities
        same = f"tags.`stm.run` = '{tags['stm.run']}' and attributes.status = 'FINISHED'"
        if client.search_runs([self._experiment], same):
            return
        run = client.create_run(self._experiment, tags=tags, run_name=name).info
        params = [entities.Param(key, str(value)) for key, value in parameters.items()]
        metrics = [entities.Metric(key, value, run.start_time, step) for key, value, step in points]
        for start in range(0, len(params), _MOST_PARAMETERS):
            client.log_batch(run.run_id, params=params[start : start + _MOST_PARAMETERS])
        for start in range(0, len(metrics), _MOST_METRICS):
            client.log_batch(run.run_id, metrics[start : start + _MOST_METRICS])
        client.set_terminated(run.run_id)


def _points(metrics: pd.DataFrame, curves: pd.DataFrame) -> list[tuple[str, float, int]]:
    points = []
    for row in metrics[metrics["stratum"].isin(_STRATA)].itertuples():
        key = row.metric if row.stratum == "all" else f"{row.stratum}/{row.metric}"
        points.append((key, row.value, 0))
        if row.stratum == "all":
            points += [(f"{key}/ci_low", row.ci_low, 0), (f"{key}/ci_high", row.ci_high, 0)]
    for row in (
        curves[curves["chosen"] & curves["epoch"].notna()].itertuples() if len(curves) else ()
    ):
        for loss in ("training_loss", "validation_loss"):
            points.append((f"fold_{row.fold}/{row.fit}/{loss}", getattr(row, loss), int(row.epoch)))
    return [point for point in points if pd.notna(point[1])]
