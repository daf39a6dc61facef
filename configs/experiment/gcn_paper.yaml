# @package _global_
# The comparison of Gouareb et al. 2023: three GCNs and four classic models, with a control
# and the transmission model.
defaults:
  - override /protocol: paper
  - override /data: mimic3

sweep:
  model:
    - gcn_in_ward
    - gcn_out_ward
    - gcn_all_links
    - gcn_no_edges
    - logistic
    - knn
    - random_forest
    - catboost
    - transmission

target:
  unit: stay
  rule: gcn_paper
# 60% of stays to train on, 20% to choose on and 20% to test on.
cv:
  split: random
  folds: 1
  test_share: 0.2
  inner_folds: 1
tuning:
  trials: 20

evaluation:
  ensembles: true
