"""Temporal graph models of who carries multi-drug-resistant bacteria in a hospital."""

from stm.lazy import exports

_HOMES = {
    "InputError": ".errors",
    "Settings": ".settings",
    "check": ".commands.check",
    "evaluate": ".commands.evaluate",
    "load_model": ".study.model_folder",
    "predict": ".commands.predict",
    "read_csv": ".output",
    "train": ".commands.train",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
