_target_: stm.models.tgn.TGN
name: tgn
description: Temporal graph network, blind to node types
family: neural
hidden_channels: 16
heads: 1  # must divide hidden_channels
layers: 1
dropout: 0.0
learning_rate: 0.01
weight_decay: 0.01
epochs: 100
patience: 10
search:
  hidden_channels: {choices: [8, 16]}
  learning_rate: {low: 0.003, high: 0.1, log: true}
  weight_decay: {low: 0.0001, high: 0.1, log: true}
