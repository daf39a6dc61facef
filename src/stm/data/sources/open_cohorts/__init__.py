"""Real cohorts that their authors have published, by name."""

from stm.data.sources.open_cohorts.source import open_cohort

__all__ = ["open_cohort"]
