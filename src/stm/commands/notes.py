"""What a user is told about a cohort. Every command that reads one runs the same checks."""

from collections.abc import Sequence

from stm.data.cohort.checks import Finding, find_problems
from stm.data.cohort.cohort import Cohort
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.settings import Target
from stm.terminal import Terminal

# These matter while options can still be changed, and not to a reader of the results.
_ONLY_BEFORE = ("ignored_columns", "unread_tables", "assumed_encoding")


def find_all(cohort: Cohort, target: Target) -> list[Finding]:
    findings = find_problems(cohort)
    if len(cohort.susceptibilities) or target.organisms or target.sites or target.profile:
        from stm.data.sources.resistance import name_findings

        findings += name_findings(cohort, target)
    return findings


def checked(cohort: Cohort, target: Target, show: bool = True) -> list[Finding]:
    """The findings, shown in full since that helps to mend them. Some stop the command."""
    findings = find_all(cohort, target)
    for finding in findings if show else ():
        if not finding.stops:
            Terminal(stderr=True).say(f"Check: {finding.text}", "yellow")
    if grave := [finding.text for finding in findings if finding.stops]:
        raise InputError("\n".join(grave))
    return findings


def summaries(findings: Sequence[Finding]) -> list[str]:
    """These hold no ids."""
    return [finding.summary for finding in findings if finding.kind not in _ONLY_BEFORE]


def report_notes(task: Task, findings: Sequence[Finding]) -> list[str]:
    return [*task.cohort.origin.notes, *task.notes, *summaries(findings)]
