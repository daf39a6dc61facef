"""The features of every node of the snapshots, as one matrix for each node type."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Ints
from stm.data.features.encoder import Encoder
from stm.data.features.ward_stay import FROM_NEIGHBOURS_LABELS
from stm.data.graphs.snapshot_graph import NODE_TYPES, snapshot_graph
from stm.data.privacy import LEAST_PATIENTS, patients_of
from stm.data.targets.features import Blocks, all_stay_features, features_of
from stm.data.targets.task import USUAL_BLOCKS, Task
from stm.memory import release_memory

NodeFeatures = dict[str, pd.DataFrame]
"""For each node type, its nodes' features, indexed by position in the graph."""

_FEW = 100_000


def node_features(task: Task, blocks: Blocks = None) -> NodeFeatures:
    nodes = task.view(snapshot_graph).nodes
    release_memory()
    if task.settings.graph.kind == "stays":
        passed = all_stay_features(task, blocks).drop(
            columns=list(FROM_NEIGHBOURS_LABELS), errors="ignore"
        )
        return by_node_type(task, passed.iloc[nodes["node"]].reset_index(drop=True))
    usual = (*USUAL_BLOCKS, *["staff_nodes"] * task.settings.graph.staff)
    return by_node_type(task, features_of(task, nodes, blocks, usual))


def by_node_type(task: Task, features: pd.DataFrame) -> NodeFeatures:
    node_type = task.view(snapshot_graph).nodes["node_type"].to_numpy()
    types = NODE_TYPES if task.settings.graph.staff else NODE_TYPES[:2]
    rows = {name: np.flatnonzero(node_type == code) for code, name in enumerate(types)}
    # Each column is freed as it is split, so that the table is never held twice.
    columns, split = {name: column.array for name, column in features.items()}, {}
    del features
    for name in list(columns):
        values = columns.pop(name)
        split[name] = {kind: values.take(own) for kind, own in rows.items()}
    return {
        kind: pd.DataFrame({name: parts[kind] for name, parts in split.items()}, own, copy=False)
        for kind, own in rows.items()
    }


def fit_encoders(
    task: Task, features: NodeFeatures, rows: Ints, shared: bool = True
) -> dict[str, Encoder]:
    """Learn the scaling from these targets, and from the unswabbed nodes in their snapshots.

    With `shared`, all node types get the same columns.
    """
    graph = task.view(snapshot_graph)
    snapshot, unswabbed = graph.nodes["snapshot"].to_numpy(), graph.nodes["row"].to_numpy() < 0
    seen = np.isin(snapshot, snapshot[graph.node_of_row[rows]]) & unswabbed
    seen[graph.node_of_row[rows]] = True
    tables, owners = (
        [table[seen[table.index]] for table in features.values()],
        task.view(_owners)["entity"].to_numpy(),
    )
    # A swab's condition is copied to everyone in the room, but may tell of that one patient.
    conditions = task.rows["condition"].iloc[rows]
    patients = patients_of(conditions, task.owners[rows])
    rare = patients.index[patients < LEAST_PATIENTS]
    tables = [
        table.assign(condition=table["condition"].mask(table["condition"].isin(rare)))
        if "condition" in table
        else table
        for table in tables
    ]
    if shared:
        joined = pd.concat(tables)
        return dict.fromkeys(features, Encoder.fit(joined, owners[joined.index]))
    return {
        name: Encoder.fit(table, owners[table.index])
        for name, table in zip(features, tables, strict=True)
    }


def _owners(task: Task) -> pd.DataFrame:
    return pd.DataFrame({"entity": task.record.owners(task.view(snapshot_graph).nodes)})


@dataclass(frozen=True, eq=False)
class Encoded:
    """A matrix whose rows are encoded as they are taken, so that no large one is held twice."""

    features: pd.DataFrame
    encoder: Encoder

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: Ints, axis: int = 0) -> NDArray[np.float32]:
        if len(self) <= _FEW:
            return self._whole[rows]
        return self.encoder.transform(self.features.take(rows))

    @cached_property
    def _whole(self) -> NDArray[np.float32]:
        return self.encoder.transform(self.features)


def encode_nodes(
    features: NodeFeatures, encoders: dict[str, Encoder], count: int
) -> dict[str, Encoded]:
    """The features of the graph's first `count` nodes."""
    return {name: Encoded(features[name].loc[: count - 1], each) for name, each in encoders.items()}
