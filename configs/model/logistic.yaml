_target_: sklearn.linear_model.LogisticRegression
name: logistic
description: Ridge logistic regression, one for each node type
family: classic
solver: newton-cholesky
C: 0.1
search:
  C: {low: 0.001, high: 30.0, log: true}
