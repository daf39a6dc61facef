"""Resistance profiles of isolates, and targets narrowed by organism, specimen and profile."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from .findings import name_findings, unknown_names
    from .narrowing import narrow
    from .profiles import profile_isolates

__all__ = ["name_findings", "narrow", "profile_isolates", "unknown_names"]
__getattr__ = exports(
    __name__,
    {
        "name_findings": ".findings",
        "narrow": ".narrowing",
        "profile_isolates": ".profiles",
        "unknown_names": ".findings",
    },
)
