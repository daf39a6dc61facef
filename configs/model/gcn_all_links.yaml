_target_: stm.learners.gcn.GCNLearner
name: gcn_all_links
description: GCN over both in-ward and out-ward links
family: gnn

links: all
max_links: 25000000
own_features: false  # true also gives the output layer the stay's own features, undiluted
hidden: 32
epochs: 400  # at most: the inner folds choose
patience: 40
learning_rate: 0.01
weight_decay: 0.005
threshold: 0.9  # on the class-weighted score; null lets the inner folds choose

search:
  learning_rate: {low: 0.005, high: 0.05, log: true}
  weight_decay: {low: 0.00001, high: 0.03, log: true}
