# @package _global_
# Accuracy against the amount of training data. Each seed draws other subjects to train on.
sweep:
  cv.train_share: [0.125, 0.25, 0.5, 1.0]
  seed: [0, 1, 2]
