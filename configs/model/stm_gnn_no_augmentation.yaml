defaults:
  - stm_gnn
  - _self_

name: stm_gnn_no_augmentation
description: STM-GNN without either augmentation
variant_of: stm_gnn
spatial_augmentation: false
temporal_augmentation: false
