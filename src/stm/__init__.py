"""Temporal graph models of who carries multi-drug-resistant bacteria in a hospital."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from stm.commands.check import check
    from stm.commands.evaluate import evaluate
    from stm.commands.predict import predict
    from stm.commands.report import report as compare
    from stm.commands.simulate import simulate
    from stm.commands.train import train
    from stm.errors import InputError
    from stm.output import read_csv
    from stm.settings import Settings
    from stm.study.model_folder import load_model

__all__ = [
    "InputError",
    "Settings",
    "check",
    "compare",
    "evaluate",
    "load_model",
    "predict",
    "read_csv",
    "simulate",
    "train",
]
__getattr__ = exports(
    __name__,
    {
        "InputError": ".errors",
        "Settings": ".settings",
        "check": ".commands.check",
        # `stm.report` is the package that draws the page.
        "compare": ".commands.report:report",
        "evaluate": ".commands.evaluate",
        "load_model": ".study.model_folder",
        "predict": ".commands.predict",
        "read_csv": ".output",
        "simulate": ".commands.simulate",
        "train": ".commands.train",
    },
)
