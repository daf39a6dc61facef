"""Help text."""

import textwrap
from dataclasses import asdict
from typing import Any

from stm.catalogue import GROUPS, names
from stm.settings import Settings

_DATA = {
    "data.path=PATH": "a folder of tables, a workbook, a swabs file, or a MIMIC download",
    "data.columns.patient_id=MRN": "your own header for one of our columns",
    "data.words.positive=[grew,MRSA]": "your own words for a result",
    "data.date_order=day_first": "or month_first, for dates such as 03/02/2021",
    "data.result_delay_days=2": "when results are known, if there is no reported_at",
}
_RUN = {"run=DIR": "the output_dir of `stm train`, or one of its folds/N"}
_OUTPUT = {"output_dir=DIR": "by default, a new folder under outputs/"}

COMMANDS: dict[str, tuple[str, dict[str, str]]] = {
    "train": (
        "Judge a model by nested temporal cross-validation, then fit it on all the data",
        {
            "experiment=NAME": "a bundle of settings, or the path of your own YAML file",
            "model=NAME": "or the path of your own YAML file",
            "model.PARAMETER=VALUE": "fix a parameter instead of tuning it",
            **_DATA,
            "tuning.trials=N": "Optuna trials in each fold; 0 takes the model's defaults",
            "cv.test_starts=[DATE,...]": "the days on which the test folds start",
            "device=auto|cpu|cuda": "auto takes a GPU if there is one",
            "jobs=N": "folds to work on at once; by default, one for each core",
            "output_dir=DIR": "give it again to resume a run that was stopped",
            "-m model=a,b seed=1,2": "a sweep, which ends in one combined report",
            "hydra/launcher=submitit_slurm": "run its jobs on a Slurm cluster",
            "--cfg job": "print the config, and stop",
        },
    ),
    "check": ("Read and validate a cohort, and say what looks wrong", _DATA | _OUTPUT),
    "predict": (
        "Rank every patient, bed and room present on a date by risk",
        _RUN
        | {
            "model=stm_gnn_pretrained": "in place of run: risks with no training",
            "as_of=DATE": "by default, the first day on which all of the data are known",
        }
        | _DATA
        | _OUTPUT,
    ),
    "evaluate": ("Score a saved model on another cohort", _RUN | _DATA | _OUTPUT),
    "explain": (
        "Show which features matter, and how a patient may have been colonised",
        _RUN
        | {
            "patient=ID": "trace this patient's likeliest paths; needs no run",
            "as_of=DATE": "trace from what was known at 00:00 on this date",
            "top=N": "how many features (12) and paths (5) to draw",
        }
        | _DATA
        | _OUTPUT,
    ),
    "report": (
        "Compare runs in one table and page",
        {
            "runs=[DIR,...]": "runs, or a sweep's folder",
            "ensembles=true": "also score votes and means of the models",
            "resamples=1000": "for the bootstrap intervals",
        }
        | _OUTPUT,
    ),
    "simulate": (
        "Write a simulated cohort",
        {
            "output_dir=DIR": "a new or empty folder",
            "data.preset=NAME": "paper, unit, hospital or null",
            "data.simulation.wards=4": "any parameter of the simulated hospital",
            "data=mimic3 transfers=N": "write MIMIC-III's tables instead",
            "seed=N": "the same seed gives the same tables",
        },
    ),
}


def overview() -> str:
    return "\n\n".join(
        [
            "stm: which patients, beds and rooms are likely to carry resistant bacteria",
            "Usage: stm COMMAND [KEY=VALUE ...]\nStart: stm train experiment=quickstart",
            "Commands:\n" + _table({name: about for name, (about, _) in COMMANDS.items()}),
            "Main options of train:\n" + _table(COMMANDS["train"][1]),
            _choices(),
            "stm COMMAND --help lists a command's options.",
        ]
    )


def command_help(command: str) -> str:
    about, options = COMMANDS[command]
    parts = [f"stm {command}: {about}", "Options:\n" + _table(options)]
    if command == "train":
        defaults = " ".join(_flat(asdict(Settings())))
        parts += [_choices(), _wrapped("All settings, with their defaults", defaults)]
    return "\n\n".join(parts)


def _table(rows: dict[str, str]) -> str:
    width = max(map(len, rows))
    return "\n".join(f"  {key:{width}}  {text}".rstrip() for key, text in rows.items())


def _choices() -> str:
    return "\n".join(_wrapped(f"{group}=", ", ".join(names(group))) for group in GROUPS)


def _wrapped(title: str, text: str) -> str:
    return f"{title}\n" + textwrap.fill(text, 96, initial_indent="  ", subsequent_indent="  ")


def _flat(values: dict[str, Any], prefix: str = "") -> list[str]:
    lines = []
    for key, value in values.items():
        if isinstance(value, dict):
            lines += _flat(value, f"{prefix}{key}.")
        else:
            lines.append(f"{prefix}{key}={'null' if value is None else str(value).lower()}")
    return lines
