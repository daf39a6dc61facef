# @package _global_
# Which models recover which route of transmission, as sampling grows sparser?
# With features.neighbours=false, a model learns of others only along the graph's edges.
defaults:
  - override /data: simulated

sweep:
  data.simulation.only_route: [roommate, bed, room, staff]
  data.simulation.sampling: [1.0, 0.5, 0.25]
  model: [stm_gnn, graphsage]
  features.neighbours: [false, true]

data:
  preset: hospital
graph:
  staff: true
cv:
  folds: 1
  inner_folds: 1
  test_share: 0.4
tuning:
  trials: 0
evaluation:
  resamples: 200
