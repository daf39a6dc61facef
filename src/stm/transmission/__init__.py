"""A model of hidden carriage, which learns its rates as results arrive."""
