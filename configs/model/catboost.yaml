_target_: stm.learners.catboost.CatBoostLearner
name: catboost
description: CatBoost, one for each node type
family: classic
iterations: 150
border_count: 32
boost_from_average: true
depth: 4
learning_rate: 0.03
l2_leaf_reg: 5.0
search:
  depth: {low: 2, high: 6}
  learning_rate: {low: 0.005, high: 0.2, log: true}
  l2_leaf_reg: {low: 1.0, high: 30.0, log: true}
