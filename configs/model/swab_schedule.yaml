_target_: stm.learners.logistic.LogisticLearner
name: swab_schedule
description: Logistic regression on when the subject was admitted and swabbed, and on no result
family: classic
features: [schedule]

solver: newton-cholesky
C: 0.03

search:
  C: {low: 0.001, high: 3.0, log: true}
