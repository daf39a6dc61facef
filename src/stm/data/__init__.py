"""Cohorts, and the graphs made from them."""

from stm.lazy import exports

_HOMES = {
    "Cohort": ".cohort.cohort",
    "ReadOptions": ".cohort.options",
    "read_cohort": ".sources.files",
    "read_mimic": ".sources.mimic",
    "simulate": ".simulation",
    "build_task": ".tasks.build",
    "build_snapshots": ".views.snapshots",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
