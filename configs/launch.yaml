# What a launcher is given. stm claims and names the jobs' folders, so Hydra makes none.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  sweep:
    subdir: .
