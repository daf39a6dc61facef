"""Neural models: plain `torch.nn.Module`s that take PyG data."""

from stm.lazy import exports

_HOMES = {
    "STMGNN": ".stm_gnn",
    "AttentionLSTM": ".lstm",
    "GAT": ".gat",
    "GraphSAGE": ".graphsage",
    "TGN": ".tgn",
    "GCN": ".gcn",
    "SnapshotNetwork": ".snapshot_network",
    "Step": ".snapshot_network",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
