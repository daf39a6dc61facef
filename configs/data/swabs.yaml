# @package _global_
data:
  source: stm.data.read_cohort
  path: null
