# @package _global_
data:
  source: stm.data.open_cohort
  name: neonatal_esbl
