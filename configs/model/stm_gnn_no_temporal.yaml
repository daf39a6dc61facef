defaults:
  - stm_gnn
  - _self_

name: stm_gnn_no_temporal
description: STM-GNN without the temporal augmentation
variant_of: stm_gnn
temporal_augmentation: false
