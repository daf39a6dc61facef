_target_: sklearn.ensemble.RandomForestClassifier
name: random_forest
description: Random forest, one for each node type
family: classic
n_estimators: 100
min_samples_leaf: 5
max_features: 0.3
search:
  min_samples_leaf: {low: 1, high: 50, log: true}
  max_features: {low: 0.1, high: 0.7, log: true}
