# @package hydra.launcher
# What a job asks of a submitit launcher. `cpus` is the option `jobs`, if that is set.
name: stm
timeout_min: 720
cpus_per_task: ${oc.select:cpus,2}
mem_gb: 8
