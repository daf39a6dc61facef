_target_: stm.learners.logistic.LogisticLearner
name: logistic
description: Ridge logistic regression, with interactions by node type and last result
family: classic
solver: newton-cholesky
C: 0.03
search:
  C: {low: 0.001, high: 3.0, log: true}
