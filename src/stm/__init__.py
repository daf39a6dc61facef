"""Temporal graph models of who carries multi-drug-resistant bacteria in a hospital.

Each command of the shell is a function here. `stm.data` holds cohorts and their graphs, and
`stm.models` the networks. A mistake in data or options raises `InputError`.
"""

from typing import TYPE_CHECKING

from stm.commands import COMMANDS
from stm.lazy import exports

if TYPE_CHECKING:  # For editors, which do not run `exports`.
    from stm.commands.check import check as check
    from stm.commands.evaluate import evaluate as evaluate
    from stm.commands.explain import explain_model as explain_model
    from stm.commands.predict import predict as predict
    from stm.commands.pretrain import pretrain as pretrain
    from stm.commands.report import compare as compare
    from stm.commands.simulate import simulate as simulate
    from stm.commands.train import train as train
    from stm.commands.transmission import fit_transmission as fit_transmission
    from stm.errors import InputError as InputError
    from stm.output import read_csv as read_csv
    from stm.settings import Settings as Settings
    from stm.study.model_folder import load_model as load_model

_HOMES = {function: f".commands.{command}" for command, function in COMMANDS.items()} | {
    "InputError": ".errors",
    "Settings": ".settings",
    "load_model": ".study.model_folder",
    "read_csv": ".output",
    "simulate": ".commands.simulate",
}
__all__ = sorted(_HOMES)
__getattr__ = exports(__name__, _HOMES | {"__version__": ".version"})
