"""The posterior of the model of hidden carriage, by Gibbs sampling of one patient at a time."""
