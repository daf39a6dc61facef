"""Finding what a config names: ours by a short name, or the user's own by its dotted path."""

import pkgutil
import sys
from collections.abc import Mapping
from typing import Any

from stm.errors import InputError, unknown


def find(what: str, name: str, ours: Mapping[str, str], may_import: bool = True) -> Any:
    """Args:
    ours: the dotted path of each short name.
    may_import: false for a name from a saved model, which never chooses what code is run.
    """
    module, _, attribute = name.replace(":", ".").rpartition(".")
    if name not in ours and not module:
        raise unknown(what, name, ours)
    if name not in ours and not may_import:
        if attribute not in vars(sys.modules.get(module, object)):
            raise InputError(
                f"This model's {what} '{name}' is not one of stm's, and a saved model never "
                "chooses what code is run. Import it first, or name the model's file again: "
                "model=PATH/TO/ITS.yaml"
            )
        return vars(sys.modules[module])[attribute]
    try:
        return pkgutil.resolve_name(ours.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The {what} '{name}' cannot be imported: {error}.\n"
            "Name something in an installed package, or in a file in the working folder."
        ) from error
