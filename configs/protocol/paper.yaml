# @package _global_
# What does the published design give on this data?
protocol: paper
target:
  results_known: sampled
features:
  history: false
  exposure: false
graph:
  nodes: swabbed
tuning:
  objective: balanced_accuracy
calibration:
  daily: false
