"""Cohorts, and the graphs made from them."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:  # For editors and the API reference, which do not run `exports`.
    from stm.data.cohort.cohort import Cohort as Cohort
    from stm.data.graphs.snapshots import build_snapshots as build_snapshots
    from stm.data.graphs.snapshots import build_stay_graph as build_stay_graph
    from stm.data.options import ReadOptions as ReadOptions
    from stm.data.simulation import simulate as simulate
    from stm.data.sources.files import read_cohort as read_cohort
    from stm.data.sources.mimic import read_mimic as read_mimic
    from stm.data.sources.open_cohorts import open_cohort as open_cohort
    from stm.data.targets.build import build_task as build_task

_HOMES = {
    "Cohort": ".cohort.cohort",
    "ReadOptions": ".options",
    "read_cohort": ".sources.files",
    "read_mimic": ".sources.mimic",
    "open_cohort": ".sources.open_cohorts",
    "simulate": ".simulation",
    "simulated_cohort": ".simulation.source",
    "build_task": ".targets.build",
    "build_snapshots": ".graphs.snapshots",
    "build_stay_graph": ".graphs.snapshots",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
