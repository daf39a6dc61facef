"""Package exports that are imported on first use, so a command loads only what it needs."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


def exports(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module `__getattr__` that finds each name in the module that `homes` gives for it.

    The names are added to the package's `dir`, which `help` and tab completion go by.
    """
    module = vars(sys.modules[package])
    module["__dir__"] = lambda: sorted({*homes, *(name for name in module if name[:2] == "__")})

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(homes[name], package), name)

    return find
