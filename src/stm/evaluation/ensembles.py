"""The ensembles of Gouareb et al. (2023), built from the members' test predictions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

RULES = ("unanimity", "majority", "mean")


def memberships(families: Mapping[str, str]) -> dict[str, list[str]]:
    """The members of the `classic`, `gnn` and `all` ensembles, where there are enough."""
    classic, gnn = (
        [model for model, family in families.items() if family == wanted]
        for wanted in ("classic", "gnn")
    )
    pools = {name: pool for name, pool in (("classic", classic), ("gnn", gnn)) if len(pool) > 1}
    if pools and classic and gnn:
        pools["all"] = classic + gnn
    return pools


def combine(predictions: pd.DataFrame, name: str, members: Sequence[str]) -> pd.DataFrame:
    """Rows for the models `ensemble_NAME_RULE`, whose risk is the members' mean.

    Unanimity answers only where all members decide alike, majority wherever the vote is not
    tied. `mean` always answers, at the mean of the members' thresholds (0.5 if there are none).
    """
    answers = predictions[predictions["model"].isin(members)]
    seeds = answers.groupby("model")["seed"].unique()
    shared = set.intersection(*(set(own) for own in seeds))
    if shared:
        answers = answers[answers["seed"].isin(shared)]
    else:
        first = answers["seed"] == answers["model"].map(seeds.map(min))
        answers = answers[first].assign(seed=answers["seed"].min())
    if "threshold" not in answers:
        answers = answers.assign(threshold=0.5)

    keys = ["seed", "target_id"]
    grouped = answers.groupby(keys, sort=False)
    means = grouped[["risk", "decision", "threshold"]].mean()
    rows = answers.drop_duplicates(keys).assign(risk=means["risk"].to_numpy())
    everyone = grouped.size().to_numpy() == len(members)
    votes = means["decision"].to_numpy()
    verdicts = {
        "unanimity": (votes == 1, np.isin(votes, [0, 1])),
        "majority": (votes > 0.5, votes != 0.5),
        "mean": ((means["risk"] >= means["threshold"].fillna(0.5)).to_numpy(), everyone),
    }
    tables = []
    for rule, (decision, answered) in verdicts.items():
        table = rows.assign(model=f"ensemble_{name}_{rule}", decision=decision.astype(int))
        tables.append(table[answered & everyone])
    return pd.concat(tables, ignore_index=True)[predictions.columns]
