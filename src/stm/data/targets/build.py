"""From a cohort and settings to a task, for either target unit."""

from stm.data.cohort.cohort import Cohort
from stm.data.record.record import Record
from stm.data.targets.swab import screening_task, swab_task
from stm.data.targets.task import Task
from stm.settings import Settings


def build_task(cohort: Cohort, settings: Settings | None = None) -> Task:
    """Every target of the cohort."""
    settings = settings or Settings()
    record = Record(cohort, settings.target)
    if settings.target.unit == "swab":
        return swab_task(record, settings)
    from stm.data.targets.stay.target import stay_task

    return stay_task(record, settings)


def build_screening_task(
    cohort: Cohort,
    settings: Settings,
    day: int,
    condition: str | None = None,
    cleaning: str | None = None,
    all_known: bool = False,
) -> Task:
    """Earlier targets as history, and on `day` an unlabelled one for all that are present."""
    record = Record(cohort, settings.target, day, all_known)
    if settings.target.unit == "swab":
        return screening_task(record, settings, day, condition, cleaning)
    from stm.data.targets.stay.target import open_stay_task

    return open_stay_task(record, settings, day)
