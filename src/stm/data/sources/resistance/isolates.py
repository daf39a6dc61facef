"""The isolates of a cohort, each with its resistance profile."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from stm.data.cohort.cohort import Cohort

from .names import agent, each_name, plain
from .rule import Rule, read_rule

_KEY = ["specimen_id", "organism", "isolate"]
_RESULTS = {
    **dict.fromkeys(["s", "susceptible", "sensitive"], "S"),
    **dict.fromkeys(["i", "intermediate", "sdd", "susceptible increased exposure"], "I"),
    **dict.fromkeys(["r", "resistant", "ns", "non susceptible", "nonsusceptible"], "R"),
}
_PENDING = {"p", "pending"}


def profile_isolates(
    cohort: Cohort, rule: str | Path = "magiorakos", count_intermediate: bool = True
) -> pd.DataFrame:
    """A row per isolate, with its profile and the categories that counted towards it.

    The profile is blank where the rule does not cover the organism, or nothing that it counts was
    tested. Patient and time are blank for a tested isolate whose specimen is not among the swabs.
    """
    isolates = swab_isolates(cohort, read_rule(rule, count_intermediate))
    for name in ("patient_id", "sampled_at"):
        isolates[name] = cohort.swabs[name].reindex(isolates["swab"]).array
    columns = ["patient_id", "sampled_at", "organism", "profile", "categories"]
    named = isolates.loc[isolates["organism"].notna(), [*columns, "specimen_id", "isolate"]]
    return named.drop_duplicates().sort_values([*columns[:3], "isolate"], ignore_index=True)


def swab_isolates(cohort: Cohort, rule: Rule | None) -> pd.DataFrame:
    """Each positive row of the swabs (`swab`; -1 for none) beside each isolate that it stands for.

    A row that names no organism or isolate stands for all that were tested from its specimen.
    With no rule the profiles are left blank.
    """
    swabs = cohort.swabs.loc[cohort.swabs["result"] == 1, _KEY].rename_axis("swab").reset_index()
    tests = cohort.susceptibilities
    numbers = tests.groupby(_KEY, dropna=False, sort=False).ngroup().to_numpy()
    tested = tests[_KEY].assign(number=numbers).drop_duplicates("number")

    pairs = swabs.dropna(subset="specimen_id").merge(tested, on="specimen_id", suffixes=("_", ""))
    on_swab, on_test = (each_name(pairs[name], plain, "") for name in ("organism_", "organism"))
    same_isolate = (pairs["isolate_"] == pairs["isolate"]) | pairs["isolate_"].isna()
    pairs = pairs[
        ((on_swab == on_test) | (on_swab == "")) & (same_isolate | pairs["isolate"].isna())
    ]
    isolates = pd.concat(
        [
            pairs[["swab", *_KEY, "number"]],
            swabs[~swabs["swab"].isin(pairs["swab"])].assign(number=-1),
            tested[~tested["number"].isin(pairs["number"])].assign(swab=-1),
        ],
        ignore_index=True,
    )
    verdicts = _verdicts(isolates, tests, numbers, rule) if rule else [(None, None)] * len(isolates)
    profiles = pd.DataFrame(verdicts, columns=["profile", "categories"], dtype="str")
    return isolates.drop(columns="number").join(profiles)


def unknown_names(cohort: Cohort, rule: str | Path = "magiorakos") -> list[str]:
    """Sentences on the organisms, antibiotics and results that the rule could not use."""
    tests, parsed = cohort.susceptibilities, read_rule(rule)
    uncovered: set[str] = set()
    uncounted: dict[str, set[str]] = {}
    pairs = tests[["organism", "antibiotic"]].dropna().drop_duplicates()
    for organism, antibiotics in pairs.groupby("organism")["antibiotic"]:
        panel = parsed.panel(str(organism))
        if panel is None:
            uncovered.add(str(organism))
            continue
        listed = frozenset().union(*panel.group.categories.values())
        left = {name for name in antibiotics if agent(name) not in listed}
        uncounted.setdefault(panel.group.name, set()).update(left)
    understood = _PENDING.union(_RESULTS)
    words = {
        word for word in tests["interpretation"].dropna().unique() if plain(word) not in understood
    }
    name = Path(rule).stem
    findings = {
        f"The {name} rule does not cover these organisms, which get no profile": uncovered,
        **{
            f"For {group}, the {name} rule has no category for, and does not count": names
            for group, names in sorted(uncounted.items())
        },
        "These interpretations are not S, I or R, and count as untested": words,
    }
    return [f"{text}: {'; '.join(sorted(names))}." for text, names in findings.items() if names]


def _verdicts(
    isolates: pd.DataFrame, tests: pd.DataFrame, numbers: np.ndarray, rule: Rule
) -> list[tuple[str | None, str | None]]:
    results = each_name(tests["interpretation"], lambda word: _RESULTS.get(plain(word), ""), "")
    agents, names = pd.factorize(each_name(tests["antibiotic"], agent, ""))
    # A row per isolate (the last for the untested) holding its worst result for each agent.
    grades = np.zeros((numbers.max(initial=-1) + 2, len(names)), np.int8)
    for grade, result in enumerate("SIR", 1):
        chosen = results == result
        grades[numbers[chosen], agents[chosen]] = grade
    panel_of = cache(rule.panel)

    @cache
    def verdict(organism: str, antibiogram: bytes) -> tuple[str | None, str | None]:
        panel = panel_of(organism)
        if panel is None:
            return None, None
        found = {
            name: "SIR"[grade - 1] for name, grade in zip(names, antibiogram, strict=True) if grade
        }
        profile, counted = rule.profile(panel, found)
        return profile, "; ".join(counted) or None

    rows = zip(isolates["organism"].fillna("").tolist(), isolates["number"].tolist(), strict=True)
    return [verdict(organism, grades[number].tobytes()) for organism, number in rows]
