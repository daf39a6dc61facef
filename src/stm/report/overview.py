"""One table and figure across a sweep whose settings change the targets, such as by route."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stm.report.cohorts import gain_cell
from stm.report.comparison import WITHIN, Model, Section
from stm.report.conditions import Settings, common_names, telling_apart
from stm.report.formats import Cell, ReportTable
from stm.report.wording import bounds, number, stratum_name

_NEW_CASES = "never_positive_patients"
_NEIGHBOURS = "features.neighbours"


@dataclass(frozen=True)
class Overview:
    """Each list has an item for each section.

    Attributes:
        conditions: the settings that set the section apart.
        base: the reference's row of metrics.
        gains: each model's row of differences from the reference.
    """

    conditions: list[Settings]
    base: list[Any]
    gains: list[dict[str, Any]]
    caption: str

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(name for gains in self.gains for name in gains))

    def table(self) -> ReportTable:
        keys = [key.rpartition(".")[2] for key in self.conditions[0]]
        rows = [
            [
                *map(Cell, condition.values()),
                Cell(f"{base.positives:,}"),
                Cell(number(base.value), bounds(base)),
                *(gain_cell(gains.get(name)) for name in self.models),
            ]
            for condition, base, gains in zip(self.conditions, self.base, self.gains, strict=True)
        ]
        header = [*keys, "Positives", "Reference AUROC", *self.models]
        note = "* The 95% interval excludes zero, with no correction for the number of cells."
        return ReportTable("overview", self.caption, header, rows, len(keys), note)


def overview(sections: Sequence[Section]) -> Overview | None:
    """None unless the runs' settings tell the sections apart, and each has `logistic`.

    Sections that differ in the names of their cohorts have `stm.report.cohorts` instead.
    """
    conditions = telling_apart([section.settings for section in sections])
    references = [found for section in sections if (found := _reference(section))]
    if len({str(each) for each in conditions}) < max(len(sections), 2):
        return None
    named = {section.record["cohort_name"] for section in sections}
    if len(references) < len(sections) or len(named) == len(sections):
        return None
    stratum = _NEW_CASES if all(_NEW_CASES in s.scores.aligned.strata for s in sections) else "all"
    base, gains = [], []
    for section, reference in zip(sections, references, strict=True):
        base.append(section.metric(reference.name, WITHIN, stratum))
        labels = {
            name: label
            for name, label in common_names(section).items()
            if section.models[name].family != "reference"
        }
        found = section.scores.compare((name, reference.name) for name in labels)
        rows = found[(found["metric"] == WITHIN) & (found["stratum"] == stratum)]
        gains.append({labels[str(row.model)]: row for row in rows.itertuples()})
    blind = " with no neighbour information" * all(map(_is_blind, references))
    who = stratum_name(stratum).lower()
    caption = f"Gain in AUROC, within folds, over logistic regression{blind}: {who}"
    return Overview(conditions, base, gains, caption + " targets" * (stratum == "all") + ".")


def _is_blind(model: Model) -> bool:
    return model.settings[0].get(_NEIGHBOURS) == "false"


def _reference(section: Section) -> Model | None:
    found = [model for model in section.models.values() if model.plain == "logistic"]
    return max(found, key=_is_blind, default=None)
