"""How graphs are laid out, and memory kept, so that a network runs on many nodes at once."""
