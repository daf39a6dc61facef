"""The user's own words, from `data.names`, read before the built-in ones."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from stm.data.parsing.cells import spell
from stm.errors import InputError, unknown

from .antibiotics import UNCLEAR, agent, interpretation, known_agents
from .organisms import Growth, read_organism
from .taxa import genera, species
from .text import code, plain

OTHER = "other"
"""What the user calls an organism that is no target, or an agent that no rule counts."""


class Names:
    """Reads a cohort's names.

    Args:
        own: `data.names`.
        agents: Those of the rule in use, which may hold some that are not built in.
    """

    def __init__(self, own: Mapping[str, Any], agents: Collection[str] = ()) -> None:
        self._agents = agents
        self._own: dict[str, dict[str, str]] = {}
        for kind, read in (
            ("organisms", self._own_organism),
            ("antibiotics", self._own_agent),
            ("interpretations", self._own_interpretation),
        ):
            words = own.get(kind, {}).items()
            self._own[kind] = {
                code(spell(word)): read(spell(name), f"data.names.{kind}.{word}")
                for word, name in words
                if name is not None
            }

    def organism(self, name: str) -> tuple[Growth, ...]:
        own = self._own["organisms"]
        if code(name) in own:
            return read_organism(own[code(name)])
        if own:
            name = re.sub(r"[^,;&+]+", lambda part: own.get(code(part[0]), part[0]), name)
        return read_organism(name)

    def agent(self, name: str) -> str | None:
        return self._own["antibiotics"].get(code(name)) or self._listed_agent(name)

    def interpretation(self, word: str, tested: str | None) -> str:
        return self._own["interpretations"].get(code(word)) or interpretation(word, tested)

    def _listed_agent(self, name: str) -> str | None:
        return agent(name) or (plain(name) if plain(name) in self._agents else None)

    def _own_organism(self, name: str, option: str) -> str:
        if plain(name) == OTHER:
            return "nontarget"
        if not name or not all(growth.understood for growth in read_organism(name)):
            error = unknown(f"organism in {option}:", name.lower(), genera() | species())
            raise InputError(
                f"{error} For one that is not built in and is no target, write {OTHER}."
            )
        return name

    def _own_agent(self, name: str, option: str) -> str:
        found = OTHER if plain(name) == OTHER else self._listed_agent(name)
        if found is None:
            error = unknown(f"antibiotic in {option}:", name.lower(), known_agents())
            raise InputError(f"{error} For one that the rule does not count, write {OTHER}.")
        return found

    def _own_interpretation(self, name: str, option: str) -> str:
        found = interpretation(name, None)
        if found == UNCLEAR:
            raise unknown(f"result in {option}:", name, ("S", "I", "R", "not tested"))
        return found
