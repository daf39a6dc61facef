"""Overrides as users type them, rewritten as Hydra needs them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from stm.errors import InputError

GROUPS = ("experiment", "model", "data", "protocol")
_FLAGS_WITH_VALUES = {"--config-dir", "-cd", "--cfg", "-c", "--package", "-p"}
_PATHS = ("data.path", "output_dir", "run", "target.rule")
# Hydra would read these as numbers or booleans (`010`, `no`), or stop at an accent or a bracket.
_TEXT = re.compile(
    r"runs|patient|as_of|cv\.test_starts|target\.(organisms|sites)"
    r"|data\.(preset|ignore|missing|screened_for|(tables|columns|words|subject_by_site|features)\..+)"
)
_MAPPINGS = re.compile(r"(data\.(?:subject_by_site|words))\.(.+)")


@dataclass
class Arguments:
    """Attributes:
    values: each key's value as it was typed.
    passed_on: Hydra's own flags and overrides.
    """

    values: dict[str, str] = field(default_factory=dict)
    passed_on: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    multirun: bool = False

    def overrides(self) -> list[str]:
        return [_override(key, value, self.multirun) for key, value in self.values.items()]


def parse(typed: list[str]) -> Arguments:
    arguments, words = Arguments(), iter(typed)
    for word in words:
        key, equals, value = word.partition("=")
        if word in ("-m", "--multirun"):
            arguments.multirun = True
        elif word.startswith("-"):
            given = [value] if equals else [next(words, "")] * (word in _FLAGS_WITH_VALUES)
            arguments.flags += [key, *given]
        elif word.startswith("~") or key.lstrip("+").startswith("hydra"):
            arguments.passed_on.append(word)
        elif not equals:
            raise InputError(
                f"'{word}' is not an option. Write options as KEY=VALUE, such as data.path={word}, "
                "and put quotes around a value with spaces."
            )
        else:
            arguments.values[key.lstrip("+")] = value
    return arguments


def quoted(text: str) -> str:
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _override(key: str, value: str, multirun: bool) -> str:
    if key in GROUPS:
        return f"{key}={value}"
    if key in _PATHS or _TEXT.fullmatch(key):
        value = _as_text(key, value, multirun)
    if mapping := _MAPPINGS.fullmatch(key):
        # A site such as "bed rail" cannot be part of a key, so it travels in a value.
        name = mapping[2].encode().hex()
        return f"++named.x{name}_{mapping[1].split('.')[1]}=[{quoted(mapping[1])},{quoted(mapping[2])},{value}]"
    return f"++{key}={value}"


def _as_text(key: str, value: str, multirun: bool) -> str:
    if (value == "null" and key != "data.preset") or value.startswith("{"):
        return value
    if key not in _PATHS and value.startswith("[") and value.endswith("]"):
        return f"[{_each_quoted(value[1:-1])}]"
    if multirun and key != "output_dir" and not Path(value).exists():
        return _each_quoted(value)
    return quoted(unquoted(value))


def _each_quoted(values: str) -> str:
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", values)
    return ",".join(quoted(unquoted(item.strip())) for item in items)
