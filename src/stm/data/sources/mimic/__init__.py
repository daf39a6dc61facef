"""MIMIC-III and MIMIC-IV, as downloaded, read into a cohort."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from .reader import read_mimic

__all__ = ["read_mimic"]
__getattr__ = exports(__name__, {"read_mimic": ".reader"})
