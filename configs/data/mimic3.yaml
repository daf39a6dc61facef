# @package _global_
data:
  source: mimic3
  path: null

# The ward-stay study's target: Enterobacteriaceae outside their normal habitat, the gut.
target:
  unit: stay
  organisms: [enterobacteriaceae]
  sites: [blood, gastric, respiratory, skin, tissue, urine]
