_target_: stm.learners.pretrained.PretrainedLearner
name: stm_gnn_pretrained
description: The transmission model, corrected by a pretrained STM-GNN and adapted to the cohort
family: neural
blend_with: logistic
own_columns: 0.2
movement: 0.03
search:
  own_columns: {low: 0.05, high: 0.6, log: true}
  movement: {low: 0.01, high: 0.2, log: true}
