_target_: stm.learners.gcn.GCNLearner
name: gcn_in_ward
description: GCN over stays that overlap in a ward
family: gnn

links: in_ward
max_links: 25000000
# Whether each layer has separate weights for the stay itself. null is true, but not under `paper`.
own_features: null
hidden: 32
layers: 2
dropout: 0.0
epochs: 400  # at most: the inner folds choose
patience: 40
learning_rate: 0.01
weight_decay: 0.005
# On the class-weighted score. null is 0.9 under the paper protocol; else the inner folds choose.
threshold: null

search:
  learning_rate: {low: 0.005, high: 0.05, log: true}
  weight_decay: {low: 0.00001, high: 0.03, log: true}
