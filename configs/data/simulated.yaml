# @package _global_
data:
  source: simulated
  path: null
  preset: paper
  seed: 0
  simulation: {}
