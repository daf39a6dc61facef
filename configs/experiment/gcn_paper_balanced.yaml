# @package _global_
# The same comparison, with the negative stays under-sampled to match the positive ones.
defaults:
  - gcn_paper
  - _self_

target:
  balanced: true
