"""The features of a task's targets, by the names of their blocks."""

import pandas as pd

from stm.data.features.blocks import Queries, build_features, find_block
from stm.data.targets.stay.target import as_stay_task
from stm.data.targets.task import USUAL_BLOCKS, Task
from stm.errors import InputError

Blocks = tuple[str, ...] | None
"""The blocks that a model lists, where `usual` stands for its task's; None is `usual` alone."""


def features_of(
    task: Task, table: pd.DataFrame, blocks: Blocks, usual: tuple[str, ...] = USUAL_BLOCKS
) -> pd.DataFrame:
    """`features.history` and `features.exposure` thin the usual blocks. `features.neighbours`
    also takes away those that a model lists by name, since it is a control."""
    switches = task.settings.features
    usual = tuple(
        name for name in usual if all(getattr(switches, s) for s in find_block(name).needs)
    )
    names = [name for one in blocks or ("usual",) for name in (usual if one == "usual" else [one])]
    kept = [
        n
        for n in dict.fromkeys(names)
        if switches.neighbours or "neighbours" not in find_block(n).needs
    ]
    return build_features(Queries(task.record, table, switches.neighbours), kept, task.groups)


def feature_table(task: Task, blocks: Blocks = None) -> pd.DataFrame:
    """A row for each of `task.rows`."""
    rows = task.queries[1]
    return task.view(_of_queries, blocks).iloc[rows].reset_index(drop=True)


def _of_queries(task: Task, blocks: Blocks) -> pd.DataFrame:
    return features_of(task, task.queries[0], blocks, task.usual_blocks)


def all_stay_features(task: Task, blocks: Blocks = None) -> pd.DataFrame:
    """A row for each of `task.nodes`, to pass along the edges of the stay graph."""
    if as_stay_task(task).hindsight and blocks:
        raise InputError(
            "Under the paper protocol a later stay sends to an earlier one, and other features "
            "than the study's could hand that its own result. Leave out model.features."
        )
    return task.view(_of_queries, blocks).copy(deep=False)
