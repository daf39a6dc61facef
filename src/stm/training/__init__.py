"""The one way in which every network is trained. It sees tensors and arrays only."""
