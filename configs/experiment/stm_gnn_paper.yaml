# @package _global_
# The comparison of Geissbuhler et al. 2025: STM-GNN, its ablations and every baseline.
defaults:
  - override /protocol: paper
  - override /data: simulated

sweep:
  model:
    - stm_gnn
    - stm_gnn_no_spatial
    - stm_gnn_no_temporal
    - stm_gnn_no_augmentation
    - lstm
    - gat
    - graphsage
    - tgn
    - logistic
    - knn
    - random_forest
    - catboost
    - transmission

cv:
  interval_days: 7
  test_share: 0.29
  inner_folds: 3
tuning:
  trials: 100
  batch: 50
