# @package _global_
# STM-GNN on a small simulated unit, with a small tuning budget.
defaults:
  - override /data: simulated
  - override /model: stm_gnn

data:
  preset: unit
  simulation:
    wards: 2
tuning:
  trials: 10
