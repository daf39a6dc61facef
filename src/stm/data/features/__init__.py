"""One library of features. They read the record alone, never a task's targets or labels."""

from stm.data.features.blocks import Block, Queries, block

__all__ = ["Block", "Queries", "block"]
