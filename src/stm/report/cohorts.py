"""Models by cohorts, and each model's mean paired gain over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from stm.evaluation.across_cohorts import mean_gain
from stm.report.conditions import cohort_names, common_names, marked, telling_apart
from stm.report.formats import Cell, ReportTable
from stm.report.wording import bounds, number

if TYPE_CHECKING:
    from stm.report.comparison import Section

_MOST_COLUMNS = 6
_OF_THE_COHORT = ("data", "train_on", "protocol")
_GAINS = {
    "Mean gain": ("all", "auroc"),
    "Never positive": ("never_positive_patients", "auroc"),
    "Log loss": ("all", "log_loss"),
}


@dataclass(frozen=True)
class Cohorts:
    """Sections that differ only in their cohort, by its name.

    Attributes:
        design: the protocol, with any settings in which other such sections differ from these.
    """

    sections: dict[str, "Section"]
    design: str

    @cached_property
    def _names(self) -> dict[str, dict[str, str]]:
        """Each model's name in the section of each cohort that has it."""
        names: dict[str, dict[str, str]] = {}
        for cohort, section in self.sections.items():
            for own, common in common_names(section).items():
                names.setdefault(common, {})[cohort] = own
        return names

    @cached_property
    def _references(self) -> list[str]:
        return [
            common
            for common, own in self._names.items()
            if all(self.sections[cohort].models[name].is_baseline for cohort, name in own.items())
        ]

    @cached_property
    def summary(self) -> pd.DataFrame:
        tables = {}
        for model, own in self._names.items():
            for reference in (name for name in self._references if name != model):
                other = self._names[reference]
                if both := [cohort for cohort in own if cohort in other]:
                    pairs = [(self.sections[each].scores, own[each], other[each]) for each in both]
                    tables[model, reference] = mean_gain(pairs)
        joined = pd.concat(tables, names=["model", "reference"]).reset_index([0, 1])
        return joined.reset_index(drop=True).assign(design=self.design)

    def table(self, name: str = "cohorts") -> ReportTable:
        reference = self._references[-1]
        rows = self.summary[self.summary["reference"] == reference].itertuples()
        gains = {(row.model, row.stratum, row.metric): row for row in rows}
        shown = self.sections if len(self.sections) <= _MOST_COLUMNS else {}
        body = [
            [
                Cell(model),
                *(self._auroc(cohort, own.get(cohort)) for cohort in shown),
                *(self._gain(gains.get((model, *key))) for key in _GAINS.values()),
            ]
            for model, own in self._names.items()
        ]
        caption = f"AUROC by cohort, and the mean paired gain over {reference} ({self.design})."
        note = (
            "Never positive is the gain in AUROC among patients with no earlier positive. For log "
            "loss, a difference below zero is better. The 95% intervals resample subjects within "
            "these cohorts, and say nothing of others. * The interval excludes zero, with no "
            "correction for the number of cells."
        )
        return ReportTable(name, caption, ["Model", *shown, *_GAINS], body, note=note)

    def _auroc(self, cohort: str, model: str | None) -> Cell:
        row = model and self.sections[cohort].metric(model)
        return Cell(number(row.value), bounds(row)) if row else Cell("")

    def _gain(self, row: Any) -> Cell:
        cell = gain_cell(row)
        if row is None or row.cohorts == len(self.sections):
            return cell
        return Cell(f"{cell.text} [{row.cohorts} of {len(self.sections)}]", cell.interval)


def gain_cell(row: Any) -> Cell:
    if row is None:
        return Cell("")
    clear = row.ci_low > 0 or row.ci_high < 0
    return Cell(number(row.difference) + "*" * clear, bounds(row))


def across_cohorts(sections: Sequence["Section"]) -> list[Cohorts]:
    """Where each cohort has several sections, only those of one design are averaged."""
    names, groups = cohort_names(sections), dict[str, dict[str, "Section"]]()
    marks = telling_apart([section.settings for section in sections])
    for name, section, mark in zip(names, sections, marks, strict=True):
        own = {k: v for k, v in mark.items() if k.split(".")[0] not in _OF_THE_COHORT}
        design = marked(section.design, own if len(set(names)) < len(names) else {})
        groups.setdefault(design, {}).setdefault(name, section)
    found = [Cohorts(group, design) for design, group in groups.items() if len(group) > 1]
    return [each for each in found if each._references and len(each._names) > 1]
