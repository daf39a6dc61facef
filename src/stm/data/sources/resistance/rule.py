"""A resistance rule, read from YAML, and the profile that it gives one isolate."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from stm.errors import InputError, unknown

from .names import affirmed, agent, is_one_of

PROFILES = ("AMS", "AMR", "MDR", "XDR", "PDR")


@dataclass(frozen=True)
class Group:
    name: str
    organisms: tuple[str, ...]
    categories: dict[str, frozenset[str]]
    mdr_if_resistant_to: frozenset[str]
    mdr_if_named: tuple[str, ...]


@dataclass(frozen=True)
class Panel:
    """What counts for one organism: its group's categories, less its intrinsic resistances."""

    group: Group
    categories: dict[str, frozenset[str]]
    named_mdr: bool


@dataclass(frozen=True)
class Rule:
    groups: tuple[Group, ...]
    intrinsic: tuple[tuple[tuple[str, ...], frozenset[str]], ...]
    non_susceptible: str
    mdr_categories: int
    xdr_spared_categories: int | None

    def panel(self, organism: str) -> Panel | None:
        def fits(names: tuple[str, ...]) -> bool:
            return any(is_one_of(organism, name) for name in names)

        group = next((group for group in self.groups if fits(group.organisms)), None)
        if group is None:
            return None
        intrinsic = frozenset().union(*(agents for who, agents in self.intrinsic if fits(who)))
        left = {name: agents - intrinsic for name, agents in group.categories.items()}
        return Panel(
            group,
            {name: agents for name, agents in left.items() if agents},
            any(f" {words} " in f" {affirmed(organism)} " for words in group.mdr_if_named),
        )

    def profile(self, panel: Panel, results: Mapping[str, str]) -> tuple[str | None, list[str]]:
        """The profile for results (agent -> S, I or R), and the categories that counted."""
        failed = {name for name, result in results.items() if result in self.non_susceptible}
        counted = [name for name, agents in panel.categories.items() if agents & failed]
        tested = [not agents.isdisjoint(results) for agents in panel.categories.values()]
        if len(counted) >= self.mdr_categories:
            spared = len(panel.categories) - len(counted)
            limit = self.xdr_spared_categories
            if limit is None or not all(tested) or spared > limit:
                return "MDR", counted
            every_agent = all(agents <= failed for agents in panel.categories.values())
            return "PDR" if every_agent else "XDR", counted
        if any(results.get(name) == "R" for name in panel.group.mdr_if_resistant_to):
            return "MDR", counted
        if panel.named_mdr:
            return "MDR", [*counted, "by its name"]
        if not any(tested):
            return None, []
        return "AMR" if counted else "AMS", counted


def read_rule(rule: str | Path, count_intermediate: bool = True) -> Rule:
    """A built-in rule by its name, or the user's own by its path."""
    built_in = {path.stem: path for path in Path(__file__).with_name("rules").glob("*.yaml")}
    path = built_in.get(str(rule), Path(rule))
    if not path.is_file():
        raise unknown("resistance rule or file", rule, built_in)
    try:
        return _parse(yaml.safe_load(path.read_bytes()), count_intermediate)
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        found = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not a resistance rule: {found}.\n"
            f"Start from a copy of {built_in['magiorakos']}."
        ) from error


def _parse(content: dict[str, Any], count_intermediate: bool) -> Rule:
    _only(content, "intermediate_counts mdr_categories xdr_spared_categories groups intrinsic")
    groups = []
    for name, group in content["groups"].items():
        _only(group, "organisms categories mdr_if_resistant_to mdr_if_named")
        groups.append(
            Group(
                str(name),
                _names(group["organisms"]),
                {
                    str(category): _agents(agents)
                    for category, agents in group["categories"].items()
                },
                _agents(group.get("mdr_if_resistant_to", [])),
                tuple(map(affirmed, _names(group.get("mdr_if_named", [])))),
            )
        )
    intrinsic = content.get("intrinsic", [])
    spared = content.get("xdr_spared_categories")
    return Rule(
        tuple(groups),
        tuple((_names(row["organisms"]), _agents(row["agents"])) for row in intrinsic),
        "IR" if content["intermediate_counts"] and count_intermediate else "R",
        int(content["mdr_categories"]),
        None if spared is None else int(spared),
    )


def _only(section: dict[str, Any], keys: str) -> None:
    for key in section:
        if key not in keys.split():
            raise ValueError(f"'{key}' is not one of {', '.join(keys.split())}")


def _names(listed: object) -> tuple[str, ...]:
    if not isinstance(listed, list):
        raise TypeError(f"'{listed}' should be a list, such as [{listed}]")
    return tuple(map(str, listed))


def _agents(listed: object) -> frozenset[str]:
    return frozenset(map(agent, _names(listed)))
