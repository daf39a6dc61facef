# @package _global_
data:
  source: stm.data.simulated_cohort
  path: null
  preset: paper
  seed: 0
  simulation: {}
