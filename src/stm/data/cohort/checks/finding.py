"""One thing that looks wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stm.data.cohort.cohort import Cohort
from stm.data.parsing.table import quote


@dataclass(frozen=True)
class Finding:
    """A warning about the data, in two parts so that reports can leave the ids out.

    Attributes:
        kind: A stable name for scripts, such as `overlapping_stays`.
        summary: A sentence with no ids, fit for a report.
        detail: Where to look and what to do. It may hold ids.
        stops: Whether results would plainly be wrong, so that only `stm check` goes on.
    """

    kind: str
    summary: str
    detail: str = ""
    stops: bool = False

    @property
    def text(self) -> str:
        return f"{self.summary} {self.detail}".strip()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def about_rows(
    cohort: Cohort, table: str, marked: Any, column: str, kind: str, problem: str, fix: str
) -> Iterator[Finding]:
    """A finding that counts the marked rows and shows the first, if there are any."""
    positions = np.flatnonzero(marked)
    if len(positions):
        source = cohort.sources[table]
        first = positions[source.rows[positions].argmin()]
        value = str(getattr(cohort, table)[column].iloc[first]).removesuffix(" 00:00:00")
        yield Finding(
            kind,
            f"{problem}: {count(len(positions), 'row')} of {table}.",
            f"See {source.locate(first, column)}: {quote(value)}. {fix}",
        )


def summaries(findings: Sequence[Finding]) -> list[str]:
    """For a reader of the results. These hold no ids."""
    only_before = ("ignored_columns", "unread_tables", "assumed_encoding")
    return [finding.summary for finding in findings if finding.kind not in only_before]
