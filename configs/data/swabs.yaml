# @package _global_
data:
  source: swabs
  path: null
