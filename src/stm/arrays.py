"""Array types, and two ways of indexing that numpy lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every value of each range [start, stop), after the index of the range that it is from."""
    sizes = np.maximum(stop - start, 0)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (start - np.cumsum(sizes) + sizes)[owner]


def pick(values: Any, index: Ints, otherwise: Any = np.nan) -> NDArray[Any]:
    """`values[index]`, with `otherwise` where the index is -1."""
    return np.append(values, otherwise)[index]
