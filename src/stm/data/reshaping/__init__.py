"""The other forms in which hospitals export a table, each turned into ours by one module.

A step is given every table, with our names for its columns but with its cells as they were written.
"""

from stm.data.reshaping.antibiograms import lengthen_antibiograms
from stm.data.reshaping.growth import results_from_organisms
from stm.data.reshaping.moves import stays_from_moves

RESHAPINGS = (stays_from_moves, results_from_organisms, lengthen_antibiograms)
