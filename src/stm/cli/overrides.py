"""Overrides as users type them, rewritten as Hydra needs them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.types import Quote, QuotedString

from stm.catalogue import GROUPS, merged, nested
from stm.errors import InputError

_ALIASES = {"hydra.run.dir": "output_dir", "hydra.sweep.dir": "output_dir"}
_PATHS = ("data.path", "output_dir", "run", "target.rule")
# Hydra would read these as numbers or booleans (`010`, `no`), or stop at an accent or a bracket.
_TEXT = re.compile(
    r"runs|patient|as_of|cv\.test_starts|target\.(organisms|sites)"
    r"|data\.(preset|ignore|missing|screened_for|features\..+)|model\.(name|description)"
)
_NAMES = re.compile(r"data\.(tables|columns|words|names|subject_by_site)(?:\.(.+))?")


@dataclass
class Arguments:
    """A command line, sorted.

    Attributes:
        values: each key's value as it was typed.
        names: the user's own headers and words. Hydra never sees them, as a site such as
            "bed rail" cannot be part of one of its keys.
        swept: the values that an experiment gives to each key that it sweeps over.
        launcher: by key, the overrides that choose and set up Hydra's launcher.
        passed_on: Hydra's other overrides.
        folders: where the user keeps configs, from `--config-dir`.
        implies_sweep: whether the experiment is a sweep, and so needs no `-m`.
    """

    values: dict[str, str] = field(default_factory=dict)
    names: dict[str, Any] = field(default_factory=dict)
    swept: dict[str, list[Any]] = field(default_factory=dict)
    launcher: dict[str, str] = field(default_factory=dict)
    passed_on: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    only_print: bool = False
    multirun: bool = False
    implies_sweep: bool = False

    def overrides(self) -> list[str]:
        # The groups come first, so that a sweep does all the seeds of one model together.
        values = {key: "" for key in GROUPS if key in self.values}
        values |= {key: ",".join(map(_spelt, options)) for key, options in self.swept.items()}
        values |= {key: _protected(key, value, self.multirun) for key, value in self.values.items()}
        return [*(f"{_hydra_key(key)}={value}" for key, value in values.items()), *self.passed_on]


def parse(typed: list[str]) -> Arguments:
    arguments, words = Arguments(), iter(typed)
    for word in words:
        key, equals, value = word.partition("=")
        key = _ALIASES.get(key, key.lstrip("+"))
        if word in ("-m", "--multirun"):
            arguments.multirun = True
        elif key in ("--config-dir", "-cd"):
            arguments.folders.append(Path(value or next(words, "")).expanduser())
        elif key in ("--cfg", "-c") and (value or next(words, "")) == "job":
            arguments.only_print = True
        elif key == "--resolve":
            continue
        elif key.startswith(("hydra/launcher", "hydra.launcher.")):
            arguments.launcher[key] = word
        elif key.startswith(("~", "hydra")):
            arguments.passed_on.append(word)
        elif key.startswith("-") or not equals:
            example = f"{key.lstrip('-')}={value or 'VALUE'}" if key[0:1] == "-" else "model=gat"
            raise InputError(
                f"'{word}' is not an option. Write options as KEY=VALUE, such as {example}, "
                "and put quotes around a value with spaces."
            )
        elif named := _NAMES.fullmatch(key):
            arguments.names = merged(arguments.names, {named[1]: _names(named[1], named[2], value)})
        elif not value:
            raise InputError(f"{key} has no value. Leave no space after the '='.")
        else:
            arguments.values[key] = value
    return arguments


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def items(text: str) -> list[str]:
    """The parts of `a,"b, c"`, or the whole if it names a file."""
    # Unlike `Path`, these say no to empty text, and to a list too long to be a name.
    if os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return [text]
    return [unquoted(part.strip()) for part in re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", text)]


def _hydra_key(key: str) -> str:
    # A model's parameters are kept apart from its file, since those that are set are not tuned.
    return key if key in GROUPS else "++" + re.sub(r"^model\.", "params.", key)


def _is_list(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def _names(option: str, name: str | None, value: str) -> Any:
    content: Any = None if value == "null" else unquoted(value)
    if _is_list(value):
        content = items(value[1:-1])
    elif value.startswith("{"):
        try:
            content = yaml.load(re.sub(r":(?=\S)", ": ", value), yaml.BaseLoader)
        except yaml.YAMLError:
            raise InputError(f"data.{option} cannot be read. Write it as {{a: b, c: d}}.") from None
    if name is None:
        return content
    if option == "names" and "." in name:  # The user's word may hold dots of its own.
        kind, word = name.split(".", 1)
        return {kind: {unquoted(word): content}}
    return nested(name, content) if option == "columns" else {unquoted(name): content}


def _protected(key: str, value: str, multirun: bool) -> str:
    if not (key in _PATHS or _TEXT.fullmatch(key)) or value == "null":
        return value
    if key not in _PATHS and _is_list(value):
        return _spelt(items(value[1:-1]))
    several = multirun and key != "output_dir"
    return ",".join(map(quoted, items(value) if several else [unquoted(value)]))


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_spelt, value))}]"
    return quoted(value) if isinstance(value, str) else "null" if value is None else str(value)
