"""Overrides as users type them. Hydra's grammar reads all but paths, ids and the user's words."""

import re
from collections.abc import Sequence
from dataclasses import is_dataclass
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from stm.catalogue import GROUPS, exists
from stm.commands.command import Command
from stm.commands.experiments import ALIASES, JOINING, OWN_WORDS
from stm.errors import InputError
from stm.keys import Config, classes_in, merged, nested

# Below these, a key is itself the user's word, such as "bed rail".
_MAPPINGS = re.compile(
    r"(data\.(?:tables|columns|words|names|subject_by_site|features))(?:\.(.+))?"
)
_TEXT: Config = dict.fromkeys(
    [
        "data.path",
        "data.cohort_name",
        "model.name",
        "model.description",
        "model.pretrained",
        "network",
        *GROUPS,
    ],
    str,
)
_TEXT |= {"train_on": list[str]}


def parse(words: Sequence[str], command: Command, multirun: bool) -> tuple[Config, list[str]]:
    """The options, as an experiment file would hold them, and the overrides that are Hydra's."""
    options: Config = {"sweep": {}}
    for_hydra = []
    for word in words:
        key, equals, text = word.partition("=")
        key = ALIASES.get(key.lstrip("+"), key.lstrip("+"))
        if re.match(r"~|hydra[./](?!sweeper|mode)", key):
            for_hydra.append(word)
            continue
        if key.startswith("-") or not equals:
            example = f"{key.lstrip('-')}={text or 'VALUE'}" if key[0:1] == "-" else "model=gat"
            raise InputError(
                f"'{word}' is not an option. Write options as KEY=VALUE, such as {example}, "
                "and put quotes around a value with spaces."
            )
        command.require(key)
        if named := _MAPPINGS.fullmatch(key):
            options = merged(options, {named[1]: _names(named[1], named[2], text)})
        elif not text:
            raise InputError(f"{key} has no value. Leave no space after the '='.")
        elif word.startswith(f"{JOINING}="):
            options[JOINING] = _items(text[1:-1] if _is_list(text) else text)
        elif len(values := _values(key, text, command, multirun)) == 1:
            options[key] = values[0]
        elif multirun:
            options["sweep"][key] = values
        else:
            raise InputError(
                f"'{word}' has several values. Add -m to sweep, or write a list as [a,b]."
            )
    return options, for_hydra


def _values(key: str, text: str, command: Command, multirun: bool) -> list[Any]:
    kind = (command.types | _TEXT).get(key, Any)
    classes = {list, str} if OWN_WORDS.match(key) else classes_in(kind)
    if classes & {Any, bool, int, float, dict} or is_dataclass(kind):
        parser = OverridesParser.create()
        try:
            override = parser.parse_override(f"key={text}")
            each = override.sweep_string_iterator() if override.is_sweep_override() else [text]
            return [parser.parse_override(f"key={one}").value() for one in each]
        except HydraException:  # At an accent, say. If text will not do, the type's check says so.
            return [text]
    if text == "null":
        return [None]
    if classes & {list, Sequence} and _is_list(text):
        return [_items(each[1:-1]) for each in re.split(r"(?<=\]),(?=\[)", text)]
    several = (multirun or key in GROUPS) and key != "output_dir"
    return _items(text) if several else [_unquoted(text)]


def _names(key: str, name: str | None, text: str) -> Any:
    content: Any = None if text == "null" else _unquoted(text)
    if _is_list(text):
        content = _items(text[1:-1])
    elif text.startswith("{"):
        try:
            content = yaml.load(re.sub(r":(?=\S)", ": ", text), yaml.BaseLoader)
        except yaml.YAMLError:
            raise InputError(f"{key} cannot be read. Write it as {{a: b, c: d}}.") from None
    if name is None:
        return content
    # A word may hold dots of its own.
    levels = {"data.columns": -1, "data.names": 1}.get(key, 0)
    return nested([_unquoted(part) for part in name.split(".", levels)], content)


def _is_list(text: str) -> bool:
    return text.startswith("[") and text.endswith("]") and not exists(text)


def _items(text: str) -> list[str]:
    """The parts of `a,"b, c"`, or the whole if it names a file."""
    if exists(text):
        return [text]
    return [_unquoted(part.strip()) for part in re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", text)]


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
