"""Checks of the options that the networks share."""

from math import inf
from numbers import Integral, Real
from typing import Any

from stm.errors import InputError


def check_counts(least: int = 1, **counts: Any) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"model.{name} is {value}; it must be a whole number from {least}.")


def check_number(name: str, value: Any, below: float = inf, zero: bool = True) -> float:
    sound = isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < below
    if not (sound and (zero or value)):
        least, most = "0 or more" if zero else "above 0", f", and below {below}" * (below < inf)
        raise InputError(f"model.{name} is {value}; it must be a number, {least}{most}.")
    return float(value)


def check_heads(heads: int, channels: int) -> int:
    check_counts(heads=heads)
    if channels % heads:
        raise InputError(f"model.heads is {heads}; it must divide hidden_channels, {channels}.")
    return heads
