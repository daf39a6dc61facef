# The settings themselves, with their defaults, are in stm/settings.py; `stm train --help` lists them.
defaults:
  - _self_
  - protocol: prospective
  - data: swabs
  - model: stm_gnn_pretrained
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

output_dir: null

# stm claims and names its own folders, so Hydra writes nothing.
hydra:
  output_subdir: null
  run:
    dir: .
  job:
    chdir: false
