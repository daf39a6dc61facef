# @package _global_
# How well would this have worked on the day? Every setting's default is this protocol's.
protocol: prospective
