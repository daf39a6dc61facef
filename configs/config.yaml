# `schema` holds the settings of stm/settings.py with their defaults, and the command's own options.
defaults:
  - schema
  - protocol: prospective
  - data: swabs
  - model: stm_gnn_pretrained
  - experiment: null
  - _self_

hydra:
  runtime:
    output_dir: ${output_dir}
