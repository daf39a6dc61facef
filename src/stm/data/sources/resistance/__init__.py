"""Resistance profiles of isolates, and targets narrowed by organism, specimen and profile."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from .isolates import profile_isolates, unknown_names
    from .narrowing import narrow

__all__ = ["narrow", "profile_isolates", "unknown_names"]
__getattr__ = exports(
    __name__,
    {"narrow": ".narrowing", "profile_isolates": ".isolates", "unknown_names": ".isolates"},
)
