"""Cohorts, and the graphs made from them."""

from stm.lazy import exports

_HOMES = {
    "Cohort": ".cohort.cohort",
    "ReadOptions": ".options",
    "read_cohort": ".sources.files",
    "read_mimic": ".sources.mimic",
    "simulate": ".simulation",
    "simulated_cohort": ".simulation.source",
    "build_task": ".targets.build",
    "build_snapshots": ".graphs.snapshots",
    "build_stay_graph": ".graphs.snapshots",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
