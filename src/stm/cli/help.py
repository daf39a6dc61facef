"""Help, from each command's signature and docstring. They are read, since importing is slow."""

import ast
import re
import textwrap
from importlib.util import find_spec
from pathlib import Path

from stm.catalogue import GROUPS, names
from stm.commands import COMMANDS, PYTHON_ONLY, installed, locate, usage

_DATA = {
    "data.path=PATH": "a folder of tables, a workbook, a swabs file, or a MIMIC download",
    "data=NAME": "a packaged source, or the path of your own YAML file",
    "data.columns.patient_id=MRN": "your own header for one of our columns",
    "data.words.positive=[grew,MRSA]": "your own words for a result",
    "data.date_order=day_first": "or month_first, for dates such as 03/02/2021",
    "data.result_delay_days=2": "when results are known, if there is no reported_at",
}
_HYDRA = {
    "-m KEY=a,b": "a sweep: one job for each combination of values",
    "hydra/launcher=submitit_slurm": "run the jobs on a Slurm cluster",
    "--cfg job": "print the values that will be used, and stop",
    "--info": "print where they come from, and stop",
    "--config-dir DIR": "where you keep configs; --config-name NAME starts from one there",
}


def overview(others: bool) -> str:
    """Looking for other packages' commands takes half as long again, so is done on request."""
    commands = {name: _read(name)[0] for name in [*COMMANDS, *(installed() if others else ())]}
    return "\n\n".join(
        [
            "stm: which patients, beds and rooms are likely to carry resistant bacteria",
            "Usage: stm COMMAND [KEY=VALUE ...]\nStart: stm train experiment=quickstart",
            _table("Commands", commands),
            _table("Main options of train", _read("train")[1] | _HYDRA),
            _choices(),
            "stm COMMAND --help lists a command's options; stm help adds other packages' commands.",
        ]
    )


def command_help(command: str) -> str:
    about, options, takes_settings = _read(command)
    parts = [f"stm {command}: {about}", _table("Options", options | _HYDRA)]
    if takes_settings:
        from stm.keys import leaves
        from stm.settings import Settings

        pairs = (f"{key}={value}".lower() for key, _, value in leaves(Settings()))
        defaults = " ".join(pairs).replace("=none", "=null")
        parts += [_choices(), _table("All settings, with their defaults", {"": defaults})]
    return "\n\n".join(parts)


def _read(command: str) -> tuple[str, dict[str, str], bool]:
    """Its summary, its options, and whether it takes the settings too."""
    module, _, name = locate(command).partition(":")
    try:
        tree = ast.parse(Path(find_spec(module).origin).read_bytes())  # type: ignore[arg-type, union-attr]
        function = next(n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name)
    except (ImportError, AttributeError, StopIteration):
        return f"({module} does not define {name})", {}, False
    text = ast.get_docstring(function) or ""
    options: dict[str, str] = {}
    said = dict(re.findall(r"^    (\w+): (.*(?:\n        .*)*)", text, re.MULTILINE))
    for each in (each.arg for each in (*function.args.args, *function.args.kwonlyargs)):
        if each == "data" and "Cohort" in said.get(each, "Cohort"):
            options |= _DATA
        elif each not in PYTHON_ONLY:
            options[usage(each)] = said.get(each, "").rstrip(".")
    kwarg = function.args.kwarg
    return text.partition("\n")[0].rstrip("."), options, bool(kwarg and kwarg.arg == "settings")


def _choices() -> str:
    return _table("Choices", {f"{group}=": ", ".join(names(group)) for group in GROUPS})


def _table(title: str, rows: dict[str, str]) -> str:
    width = max(map(len, rows))
    lines = (
        textwrap.fill(
            " ".join(text.split()) or "-",
            100,
            initial_indent=f"  {key:{width}}  ",
            subsequent_indent=" " * (width + 4),
        )
        for key, text in rows.items()
    )
    return "\n".join([f"{title}:", *lines])
