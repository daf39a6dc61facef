# @package _global_
data:
  source: stm.data.read_mimic
  version: 4
  path: null

# The ward-stay study's target: Enterobacteriaceae outside their normal habitat, the gut.
# target_screen adds nothing to it, and gives a target such as MRSA its own screens.
target:
  unit: stay
  organisms: [enterobacteriaceae]
  sites: [blood, gastric, respiratory, skin, tissue, urine, target_screen]
