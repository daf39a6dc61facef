"""What looks wrong in a cohort that is nonetheless valid."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:
    from stm.data.cohort.checks.finding import Finding
    from stm.data.cohort.checks.problems import find_problems

__all__ = ["Finding", "find_problems"]
__getattr__ = exports(__name__, {"Finding": ".finding", "find_problems": ".problems"})
