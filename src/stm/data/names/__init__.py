"""Reading the laboratory's own names for organisms, antibiotics and specimens."""

from .antibiotics import agent, interpretation
from .organisms import Growth, read_organism
from .own import Names
from .specimens import specimen_group
from .text import each_name, plain

__all__ = [
    "Growth",
    "Names",
    "agent",
    "each_name",
    "interpretation",
    "plain",
    "read_organism",
    "specimen_group",
]
