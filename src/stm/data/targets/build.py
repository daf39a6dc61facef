"""From a cohort and settings to a task."""

from stm.data.cohort.cohort import Cohort
from stm.data.record.record import Record
from stm.data.targets.forecast import ForecastTask
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.named import find
from stm.settings import Settings

UNITS = {"swab": "stm.data.targets.swab:SwabTask", "stay": "stm.data.targets.stay.target:StayTask"}


def _kind(settings: Settings) -> type[Task]:
    return ForecastTask if settings.target.horizon_days else task_class(settings.target.unit)


def task_class(unit: str, may_import: bool = True) -> type[Task]:
    found = find("target.unit", unit, UNITS, may_import)
    if not (isinstance(found, type) and issubclass(found, Task)):
        raise InputError(f"target.unit '{unit}' is not a subclass of stm.data.targets.task.Task.")
    return found


def build_task(cohort: Cohort, settings: Settings | None = None) -> Task:
    """Every target of the cohort.

    Args:
        settings: of which `target` says what is predicted, and what counts as positive.

    Examples:
        >>> from stm.data import simulate
        >>> task = build_task(simulate("unit", days=30).cohort)
        >>> sorted(task.rows["label"].dropna().unique().tolist())
        [0.0, 1.0]
    """
    settings = settings or Settings()
    return _kind(settings).of(Record(cohort, settings.target), settings)


def build_screening_task(
    cohort: Cohort,
    settings: Settings,
    day: int,
    condition: str | None = None,
    cleaning: str | None = None,
    all_known: bool = False,
) -> Task:
    """Earlier targets as history, and on `day` an unlabelled one for all that are present."""
    record, occasion = (
        Record(cohort, settings.target, day, all_known),
        {"condition": condition, "cleaning": cleaning},
    )
    return _kind(settings).on_day(record, settings, day, occasion)
