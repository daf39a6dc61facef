"""Each isolate's antibiotic results, with what was not understood among them."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stm.data.names import Names
from stm.data.names.antibiotics import UNCLEAR, UNTESTED, stands_in_for

# Where one agent has two results, the later of these holds.
_GRADES = (UNTESTED, "S", "I", UNCLEAR, "R")


@dataclass(frozen=True)
class Antibiogram:
    """Agents by result.

    Attributes:
        unclear: Those whose interpretation is not understood.
        strange: How many agents that are not understood are S, are I, and are or may be R.
    """

    susceptible: frozenset[str] = frozenset()
    intermediate: frozenset[str] = frozenset()
    unclear: frozenset[str] = frozenset()
    resistant: frozenset[str] = frozenset()
    strange: tuple[int, ...] = (0, 0, 0)

    @property
    def tested(self) -> frozenset[str]:
        return self.susceptible | self.intermediate | self.resistant

    def in_terms_of(self, listed: Collection[str]) -> "Antibiogram":
        """With each stand-in that is not listed itself counted as the agent that it stands for."""

        def renamed(agents: frozenset[str]) -> frozenset[str]:
            return frozenset(name if name in listed else stands_in_for(name) for name in agents)

        return replace(
            self,
            susceptible=renamed(self.susceptible),
            intermediate=renamed(self.intermediate),
            unclear=renamed(self.unclear),
            resistant=renamed(self.resistant),
        )


def read_results(tests: pd.DataFrame, names: Names) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's place among the distinct results, and those with their `agent` and `grade`.

    The agent is "" where it is not understood, and `rows` counts the rows.
    """
    columns = ["antibiotic", "interpretation"]
    codes = tests.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    results = tests[columns].iloc[np.unique(codes, return_index=True)[1]].fillna("")
    agents = {name: names.agent(name) or "" for name in results["antibiotic"].unique()}
    found = [agents[name] for name in results["antibiotic"]]
    grades = list(map(names.interpretation, results["interpretation"], found))
    return codes, results.assign(agent=found, grade=grades, rows=np.bincount(codes))


def read_antibiograms(
    tests: pd.DataFrame, isolate: np.ndarray, names: Names
) -> tuple[np.ndarray, list[Antibiogram]]:
    """Each isolate's place among the distinct antibiograms, and those.

    `isolate` numbers the rows of `tests`. One more isolate comes last, with no results.
    """
    codes, results = read_results(tests, names)
    grade = np.array([_GRADES.index(one) for one in results["grade"]], np.uint8)[codes]
    column, agents = pd.factorize(results["agent"].mask(results["agent"] == ""))
    column, strange = column[codes], column[codes] < 0
    table = np.zeros((isolate.max(initial=-1) + 2, len(agents)), np.uint8)
    np.maximum.at(table, (isolate[~strange], column[~strange]), grade[~strange])
    counts = [
        np.bincount(isolate[strange & chosen], minlength=len(table)).clip(max=255)
        for chosen in (grade == 1, grade == 2, grade > 2)
    ]
    table = np.column_stack([table, *counts]).astype(np.uint8)
    places, distinct = pd.factorize(np.array([row.tobytes() for row in table], object))
    return places, [_antibiogram(row, agents.tolist()) for row in distinct]


def _antibiogram(row: bytes, agents: list[str]) -> Antibiogram:
    found: list[list[str]] = [[] for _ in _GRADES]
    for name, grade in zip(agents, row, strict=False):
        found[grade].append(name)
    susceptible, intermediate, unclear, resistant = map(frozenset, found[1:])
    return Antibiogram(susceptible, intermediate, unclear, resistant, tuple(row[len(agents) :]))
