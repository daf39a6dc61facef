"""Options by their dotted keys, such as `tuning.trials`, and the values that they take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from stm.data.options import listed
from stm.errors import InputError

Config = dict[str, Any]

_TAKES: dict[Any, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: ((str, PathLike), "text"),
}


def merged(*layers: Mapping[str, Any]) -> Config:
    """Nested mappings, where later ones win."""
    result: Config = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both else value
    return result


def nested(path: Sequence[Any], value: Any) -> Any:
    """`["a", "b"]` and a value, as `{"a": {"b": value}}`."""
    return {path[0]: nested(path[1:], value)} if path else value


def leaves(value: Any, *path: Any) -> Iterator[tuple[str, tuple[Any, ...], Any]]:
    """Each value in nested mappings or dataclasses, after its dotted key and that key's parts.

    Only the outermost keys are split at their dots, since inner ones may be the user's words.
    """
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if not isinstance(value, Mapping):
        yield ".".join(map(str, path)), path, value
        return
    for key, inner in value.items():
        yield from leaves(inner, *([*path, key] if path else key.split(".")))


def types_of(kind: Any, prefix: str = "") -> Config:
    """The type of each field of a dataclass, and of the dataclasses in it, by dotted key."""
    types: Config = {}
    for each in fields(kind) if is_dataclass(kind) else ():
        types |= {prefix + each.name: each.type} | types_of(each.type, f"{prefix}{each.name}.")
    return types


def classes_in(kind: Any) -> set[Any]:
    """All that a type mentions: for `list[str] | None`, both `list` and `str`."""
    return {get_origin(kind) or kind}.union(*map(classes_in, get_args(kind)))


def checked(types: Config, key: str, value: Any) -> Any:
    """The value as the option's type has it. What lies inside a mapping is not looked at."""
    if key not in types:
        if any(key.startswith(f"{name}.") and not is_dataclass(types[name]) for name in types):
            return value
        raise InputError(f"Unknown option '{key}'.{suggestion(key, types)}")
    kind = types[key]
    if is_dataclass(kind):
        raise InputError(
            f"'{key}' has several options. Set one, such as {key}.{min(types_of(kind))}."
        )
    first, *others = get_args(kind) if get_origin(kind) in (UnionType, Union) else [kind]
    if set(others) - {NoneType} or (value is None and others):
        return value
    if get_origin(first) in (list, Sequence):
        return [str(each) if str in classes_in(first) else each for each in listed(value)]
    if first not in _TAKES:
        return value
    accepted, words = _TAKES[first]
    if not isinstance(value, accepted) or isinstance(value, bool) != (first is bool):
        raise InputError(f"{key} is '{value}'; it must be {words}.")
    return first(value)


def suggestion(key: str, known: Iterable[str]) -> str:
    # People often leave the group out, as in `path=` or `trials=`.
    close = sorted(name for name in known if name.endswith(f".{key.split('.')[-1]}"))
    close += get_close_matches(key, list(known), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""
