"""The commands. Each is a function, from which its options and its help are derived."""

from stm.errors import unknown

COMMANDS = {
    "train": "train",
    "check": "check",
    "predict": "predict",
    "transmission": "fit_transmission",
    "evaluate": "evaluate",
    "explain": "explain_model",
    "report": "compare",
    "pretrain": "pretrain",
    "simulate": "simulate_source",
}
"""Each command's function, which lies in the module of the command's name, and is `stm.FUNCTION`.

A function cannot have the name of a package, such as `stm.report`.
"""

KEYS = {"rule": "target.rule", "count_intermediate": "target.count_intermediate"}
"""The parameters that have a longer name on the command line."""

PYTHON_ONLY = ("page", "progress")
_VALUES = {"run": "OUTPUT_DIR", "runs": "[DIR,...]", "output_dir": "NEW_FOLDER", "as_of": "DATE"}


def installed() -> dict[str, str]:
    """Other packages' commands, as `module:function`."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group="stm.commands")}


def locate(command: str) -> str:
    """A command's `module:function`. Any function can be run by that name."""
    if command in COMMANDS:
        return f"stm.commands.{command}:{COMMANDS[command]}"
    if ":" not in command and command not in installed():
        raise unknown("command", command, [*COMMANDS, *installed()])
    return installed().get(command, command)


def usage(parameter: str) -> str:
    """How a parameter is written on the command line."""
    if parameter == "params":
        return "model.PARAMETER=VALUE"
    return f"{KEYS.get(parameter, parameter)}={_VALUES.get(parameter, '...')}"
