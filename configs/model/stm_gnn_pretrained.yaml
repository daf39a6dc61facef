_target_: stm.learners.pretrained.PretrainedLearner
name: stm_gnn_pretrained
description: STM-GNN pretrained on simulated hospitals, adapted, and blended with logistic if that helps
family: neural
blend_with: logistic
own_columns: 0.25
movement: 0.03
search:
  own_columns: {low: 0.05, high: 0.6, log: true}
  movement: {low: 0.01, high: 0.5, log: true}
