"""What sets runs apart, told from their settings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stm.report.comparison import Section

Settings = dict[str, str]


def telling_apart(groups: Sequence[Sequence[Settings]], own_model: bool = False) -> list[Settings]:
    """For each group of runs, the settings that vary between the groups but within none."""
    keys = dict.fromkeys(key for group in groups for settings in group for key in settings)
    telling = []
    for key in (key for key in keys if own_model or not key.startswith("model.")):
        values = [{settings.get(key, "") for settings in group} for group in groups]
        if all(len(each) == 1 for each in values) and len(set().union(*values)) > 1:
            telling.append(key)
    return [{key: group[0].get(key, "") for key in telling} for group in groups]


def marked(name: str, settings: Mapping[str, str]) -> str:
    words = ", ".join(f"{key.rpartition('.')[2]}: {value}" for key, value in settings.items())
    return f"{name} ({words})" if words else name


def common_names(section: "Section", apart_from: str = "") -> dict[str, str]:
    """Names that mean the same in every section: namesakes add the settings that differ."""
    models, labels = [section.models[name] for name in section.singles], {}
    for plain in dict.fromkeys(model.plain for model in models):
        namesakes = [model for model in models if model.plain == plain]
        marks = telling_apart([model.settings for model in namesakes], own_model=True)
        for model, mark in zip(namesakes, marks, strict=True):
            shown = {key: value for key, value in mark.items() if key != apart_from}
            labels[model.name] = marked(plain, shown) if mark else model.name
    return labels


def cohort_names(sections: Sequence["Section"]) -> list[str]:
    """Different cohorts of one name add the `data.*` settings that differ, or else their run."""
    names = [section.record["cohort_name"] for section in sections]
    for name in set(names):
        same = [k for k, other in enumerate(names) if other == name]
        marks = telling_apart([sections[k].settings for k in same])
        seen: dict[str, object] = {}
        for k, mark in zip(same, marks, strict=True):
            names[k] = marked(name, {key: v for key, v in mark.items() if key.startswith("data.")})
            content = sections[k].record.get("cohort_fingerprint")
            if seen.setdefault(names[k], content) != content:
                names[k] = f"{name} ({sections[k].jobs[0]})"
    return names
