"""What a user is told about a cohort. Every command that reads one runs the same checks."""

from collections.abc import Sequence

from stm.data.cohort.checks import Finding, find_problems
from stm.data.cohort.checks.finding import count, summaries
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import CULTURE
from stm.data.cohort.time_rule import date_text, day_of, known_day
from stm.data.record.export_day import export_day
from stm.data.record.target_swabs import organisms_sought
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.settings import Target
from stm.terminal import Terminal


def find_all(cohort: Cohort, target: Target) -> list[Finding]:
    findings = find_problems(cohort)
    if len(cohort.susceptibilities) or target.organisms or target.sites or target.profile:
        from stm.data.sources.resistance import name_findings

        findings += name_findings(cohort, target)
    cultures = int((cohort.swabs["screened_for"] == CULTURE).sum())
    if cultures and not (target.organisms or target.profile or organisms_sought(cohort)):
        summary = (
            f"Cultures left unused, as the screen's name does not say what counts: {cultures:,}."
        )
        findings.append(Finding("unused_cultures", summary, "Name it in target.organisms."))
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


def dated_after_export(cohort: Cohort) -> list[str]:
    last = export_day(cohort)
    later = {
        "stay": (known_day(cohort.stays["start"]) > last).sum(),
        "swab": (day_of(cohort.swabs["sampled_at"]) >= last).sum(),
    }
    return [
        f"The records seem to end on {date_text(last - 1)}. Dated after that, and taken as planned "
        f"or mistyped: {count(number, noun)}."
        for noun, number in later.items()
        if number
    ]


def report_notes(task: Task, findings: Sequence[Finding]) -> list[str]:
    return [*task.cohort.origin.notes, *task.notes, *summaries(findings)]
