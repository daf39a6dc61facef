"""Neural models: plain `torch.nn.Module`s that take PyG data."""

from typing import TYPE_CHECKING

from stm.lazy import exports

if TYPE_CHECKING:  # For editors and the API reference, which do not run `exports`.
    from stm.models.gat import GAT as GAT
    from stm.models.gcn import GCN as GCN
    from stm.models.graphsage import GraphSAGE as GraphSAGE
    from stm.models.lstm import AttentionLSTM as AttentionLSTM
    from stm.models.snapshot_network import SnapshotNetwork as SnapshotNetwork
    from stm.models.snapshot_network import Step as Step
    from stm.models.stm_gnn import STMGNN as STMGNN
    from stm.models.tgn import TGN as TGN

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
