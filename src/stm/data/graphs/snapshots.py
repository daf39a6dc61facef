"""Snapshots as PyG `HeteroData`, for a training loop of the user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import pandas as pd
import torch

from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import NEVER, parse_day
from stm.data.features.encoder import Encoder
from stm.data.graphs.node_features import NodeFeatures, fit_encoders, node_features
from stm.data.graphs.snapshot_graph import NODE_TYPES, snapshot_graph
from stm.data.targets.build import build_task
from stm.data.targets.task import Task
from stm.settings import Settings

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData


class Snapshots(Sequence["HeteroData"]):
    """Snapshots in time order, each with a `day` (since 1970). For each node type it holds:

    - `x`: features;
    - `n_id`: the entity, which is the same in every snapshot;
    - `y`: the label, or NaN, and `known_day`, the first day on which it may be trained on;
    - `row`: the position in `task.rows`, or -1.
    """

    def __init__(
        self,
        task: Task,
        features: NodeFeatures,
        encoders: dict[str, Encoder],
        nodes: int | None = None,
    ) -> None:
        """`nodes` keeps only so many, up to the end of some snapshot."""
        self.task = task
        self.feature_names = {name: encoder.names for name, encoder in encoders.items()}
        graph = task.view(snapshot_graph)
        self._nodes = {
            name: graph.nodes[name].to_numpy() for name in ("day", "entity", "row", "node_type")
        }
        self._edges = graph.edges
        self._x = {name: each.transform(features[name]) for name, each in encoders.items()}
        self._x_row = graph.nodes.groupby("node_type").cumcount().to_numpy()
        self._label = np.append(task.rows["label"], np.nan).astype(np.float32)
        self._known_day = np.append(task.rows["known_day"], NEVER)
        self._starts = np.r_[0, np.cumsum(np.bincount(graph.nodes["snapshot"][:nodes]))]
        if graph.linked:
            self._starts = self._starts[[0, -1]]

    @property
    def in_channels(self) -> dict[str, int]:
        """The number of features of each node type."""
        return {name: len(names) for name, names in self.feature_names.items()}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator["HeteroData"]:
        return map(self._build, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> "HeteroData": ...
    @overload
    def __getitem__(self, index: slice) -> list["HeteroData"]: ...
    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        return self._build(chosen) if isinstance(chosen, int) else list(map(self._build, chosen))

    def _build(self, number: int) -> "HeteroData":
        from torch_geometric.data import HeteroData

        start, stop = self._starts[number : number + 2]
        data = HeteroData(day=int(self._nodes["day"][start]))
        types = self._nodes["node_type"][start:stop]
        local = np.zeros(stop - start, np.int64)
        for name, x in self._x.items():
            nodes = start + np.flatnonzero(types == NODE_TYPES.index(name))
            local[nodes - start] = np.arange(len(nodes))
            row = self._nodes["row"][nodes]
            data[name].x = torch.from_numpy(x[self._x_row[nodes]])
            data[name].n_id = torch.from_numpy(self._nodes["entity"][nodes])
            data[name].y = torch.from_numpy(self._label[row])
            data[name].known_day = torch.from_numpy(self._known_day[row])
            data[name].row = torch.from_numpy(row)
        edges = self._edges[:, slice(*np.searchsorted(self._edges[1], (start, stop)))] - start
        for sender, receiver in product(self._x, repeat=2):
            if "clinical" in (sender, receiver):
                ends = [[NODE_TYPES.index(sender)], [NODE_TYPES.index(receiver)]]
                chosen = edges[:, (types[edges] == ends).all(axis=0)]
                data[sender, "near", receiver].edge_index = torch.from_numpy(local[chosen])
        return data


def build_snapshots(
    cohort: Cohort, settings: Settings | None = None, scale_before: str | None = None
) -> Snapshots:
    """The cohort's snapshots, with features that obey the time rule.

    Args:
        scale_before: scaling and categories are learnt from the snapshots before this date. Give
            the start of your test period. By default it is the date of the middle target, which
            is safe for testing on any part of the later half.

    Examples:
        >>> from stm.data import simulate
        >>> build_snapshots(simulate("unit", days=30).cohort)[0].node_types
        ['clinical', 'environmental']
    """
    task = build_task(cohort, settings)
    day: pd.Series = task.rows["day"]
    limit = day.quantile(interpolation="lower")
    if scale_before is not None:
        limit = parse_day(scale_before, "scale_before")
    features = task.view(node_features)
    return Snapshots(task, features, fit_encoders(task, features, np.flatnonzero(day < limit)))


def build_stay_graph(
    cohort: Cohort, settings: Settings | None = None, scale_before: str | None = None
) -> "Data":
    """The cohort's ward stays as one graph, with features and edges that obey the time rule.

    Args:
        cohort: it must have stays.
        settings: `target.unit` is always `stay`. Stays are linked as for `gcn_in_ward` or, with
            `graph.staff`, as for `gcn_all_links`.
        scale_before: as for `build_snapshots`.

    Returns:
        `x` and `edge_index`; for each stay, the `day` of its features (since 1970), and `y`,
        `known_day`, `n_id` and `row` as in `Snapshots`; `feature_names`; and `directed`, for `GCN`.

    Examples:
        >>> from stm.data import simulate
        >>> from stm.models import GCN
        >>> data = build_stay_graph(simulate("unit", days=30).cohort)
        >>> model = GCN(data.num_features, directed=data.directed)
        >>> model(data.x, data.edge_index).shape == data.y.shape
        True
    """
    from torch_geometric.data import Data

    settings = settings or Settings()
    target, graph = replace(settings.target, unit="stay"), replace(settings.graph, kind="stays")
    whole = build_snapshots(cohort, replace(settings, target=target, graph=graph), scale_before)
    (stays,) = whole
    return Data(
        **stays["clinical"],
        edge_index=stays["clinical", "clinical"].edge_index,
        day=torch.tensor(whole.task.view(snapshot_graph).nodes["day"].to_numpy()),
        directed=target.results_known == "reported",
        feature_names=whole.feature_names["clinical"],
    )
