_target_: stm.learners.knn.KNNLearner
name: knn
description: k nearest neighbours, one for each node type
family: classic
n_neighbors: 25
weights: uniform
save_rows: false
search:
  n_neighbors: {low: 3, high: 150, log: true}
  weights: {choices: [uniform, distance]}
