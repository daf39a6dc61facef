_target_: stm.models.stm_gnn.STMGNN
name: stm_gnn
description: Graph attention and an attention memory, each feeding the other
family: neural
hidden_channels: 16
memory_length: 6
heads: 1  # must divide hidden_channels
layers: 1
dropout: 0.0
spatial_augmentation: true
temporal_augmentation: true
learning_rate: 0.01
weight_decay: 0.01
epochs: 100
patience: 10
search:
  hidden_channels: {choices: [8, 16]}
  learning_rate: {low: 0.003, high: 0.1, log: true}
  weight_decay: {low: 0.0001, high: 0.1, log: true}
