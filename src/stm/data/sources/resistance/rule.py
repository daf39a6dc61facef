"""A resistance rule, read from YAML, and what it counts for one organism."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from stm.data.names import Growth, Names, agent, plain
from stm.errors import InputError, unknown

from .wanted import Wanted, read_wanted

Categories = dict[str, frozenset[str]]
_Organisms = tuple[Wanted, ...]


@dataclass(frozen=True)
class Group:
    name: str
    organisms: _Organisms
    categories: Categories
    mdr_if_resistant_to: frozenset[str]
    mdr_if_named: tuple[str, ...]

    @cached_property
    def agents(self) -> frozenset[str]:
        return self.mdr_if_resistant_to.union(*self.categories.values())


@dataclass(frozen=True)
class AlignedPredictions:
    """What counts for one organism: its group's categories, less its intrinsic resistances.

    Attributes:
        fewest: The categories if every intrinsic resistance that its name allows is its own.
    """

    group: Group
    categories: Categories
    fewest: Categories


@dataclass(frozen=True)
class Rule:
    name: str
    groups: tuple[Group, ...]
    intrinsic: tuple[tuple[_Organisms, frozenset[str]], ...]
    species_decides: _Organisms
    intermediate_counts: bool
    mdr_categories: int
    xdr_spared_categories: int | None

    @property
    def agents(self) -> frozenset[str]:
        return frozenset().union(*(group.agents for group in self.groups))

    def panel(self, growth: Growth) -> AlignedPredictions | None:
        def fits(organisms: _Organisms, *answers: bool | None) -> bool:
            return any(one.organism(growth).value in answers for one in organisms)

        def left(group: Group, *answers: bool | None) -> Categories:
            rows = [agents for who, agents in self.intrinsic if fits(who, *answers)]
            found = {name: agents.difference(*rows) for name, agents in group.categories.items()}
            return {name: agents for name, agents in found.items() if agents}

        group = next((group for group in self.groups if fits(group.organisms, True)), None)
        if group is None:
            return None
        categories = left(group, True)
        # A species that is not listed may be a misspelling of one with a row of its own.
        open_species = growth.epithet or fits(self.species_decides, True)
        open_species = open_species and not growth.name.endswith(" complex")
        return AlignedPredictions(
            group, categories, left(group, True, None) if open_species else categories
        )


def read_rule(rule: str | Path) -> Rule:
    """A built-in rule by its name, or the user's own by its path."""
    built_in = {path.stem: path for path in Path(__file__).with_name("rules").glob("*.yaml")}
    path = built_in.get(str(rule), Path(rule))
    if not path.is_file():
        raise unknown("resistance rule or file", rule, built_in)
    try:
        return _parse(path.stem, path.read_bytes())
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        found = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not a resistance rule: {found}.\n"
            f"Start from a copy of {built_in['magiorakos']}."
        ) from error


@cache
def _parse(title: str, text: bytes) -> Rule:
    content = yaml.safe_load(text)
    _only(
        content,
        "intermediate_counts mdr_categories xdr_spared_categories groups intrinsic species_decides",
    )
    groups = []
    for name, group in content["groups"].items():
        _only(group, "organisms categories mdr_if_resistant_to mdr_if_named")
        groups.append(
            Group(
                str(name),
                _organisms(group["organisms"]),
                {
                    str(category): _agents(agents)
                    for category, agents in group["categories"].items()
                },
                _agents(group.get("mdr_if_resistant_to", [])),
                tuple(map(plain, _names(group.get("mdr_if_named", [])))),
            )
        )
    intrinsic = content.get("intrinsic", [])
    spared = content.get("xdr_spared_categories")
    return Rule(
        title,
        tuple(groups),
        tuple((_organisms(row["organisms"]), _agents(row["agents"])) for row in intrinsic),
        _organisms(content.get("species_decides", [])),
        bool(content["intermediate_counts"]),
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


def _organisms(listed: object) -> _Organisms:
    return tuple(one for name in _names(listed) for one in read_wanted(name, Names({})))


def _agents(listed: object) -> frozenset[str]:
    return frozenset(agent(name) or plain(name) for name in _names(listed))
