"""Checks of the options that the networks share."""

from numbers import Integral, Real
from typing import Any

from stm.errors import InputError


def check_counts(least: int = 1, **counts: Any) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise InputError(f"model.{name} is {value}; it must be a whole number from {least}.")


def check_number(name: str, value: Any, below: float = float("inf")) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < below:
        raise InputError(f"model.{name} is {value}; it must be 0 or more, and below {below}.")
    return float(value)


def check_heads(heads: int, channels: int) -> int:
    check_counts(heads=heads)
    if channels % heads:
        raise InputError(f"model.heads is {heads}; it must divide hidden_channels, {channels}.")
    return heads
