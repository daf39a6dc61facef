"""What a user is told about a cohort: before the work starts, and beside the results."""

from collections.abc import Sequence

from stm.data.cohort.checks import Finding
from stm.data.tasks.task import Task

# What was not read matters while options can still be changed; what was left out, to a reader.
_ONLY_BEFORE = ("ignored_columns", "unread_tables")
_ONLY_AFTER = ("rows_left_out",)


def warnings_before(findings: Sequence[Finding]) -> list[str]:
    """These say where to look, and so may hold ids."""
    return [finding.text for finding in findings if finding.kind not in _ONLY_AFTER]


def report_notes(task: Task, findings: Sequence[Finding]) -> list[str]:
    """These hold no ids."""
    cohort = task.cohort
    notes = [*cohort.origin.notes, *task.notes]
    notes += [finding.summary for finding in findings if finding.kind not in _ONLY_BEFORE]
    if len(cohort.susceptibilities):
        from stm.data.sources.resistance import unknown_names

        notes += unknown_names(cohort, task.settings.target.rule)
    return notes
