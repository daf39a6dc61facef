defaults:
  - stm_gnn
  - _self_

name: stm_gnn_no_spatial
description: STM-GNN without the spatial augmentation
variant_of: stm_gnn
spatial_augmentation: false
