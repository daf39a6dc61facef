# @package _global_
# The main models on the open cohorts. +model=mine.yaml adds your own.
sweep:
  data: [kpc_ltach, neonatal_esbl, cattle_o157]
  model: [stm_gnn_pretrained, transmission, stm_gnn, tgn, catboost, random_forest]

tuning:
  trials: 10
