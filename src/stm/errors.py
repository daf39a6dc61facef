"""The errors that `stm` raises on purpose."""

import difflib
import errno
import importlib
import os
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """A mistake in the user's data or options. The command line prints it and exits 2."""


class UnknownHeaders(InputError):
    """The export's sheets or headers are not ours, and the options do not say which is which."""


class WorkerKilled(RuntimeError):
    """The system ended a process that was working on a fold. The command line exits 1."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the likeliest correction."""
    names = sorted(choices)
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    listing = f" Choose from: {', '.join(names)}." if len(names) <= 24 else ""
    return InputError(f"Unknown {what} '{name}'.{hint}{listing}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only some users need, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs '{module}', which is not installed. "
            f'In your clone of the project, run: pip install ".[{extra}]"'
        ) from error


def is_disk_full(error: Exception) -> bool:
    """Told by the system's words, since libraries wrap them in errors of their own."""
    codes = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return any(os.strerror(code) in str(error) for code in codes)
