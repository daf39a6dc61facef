"""Array types, and ways of indexing that numpy lacks."""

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


def sorted_order(keys: Ints) -> tuple[Ints, Ints]:
    """The keys in order, and a stable `argsort` of them.

    Sorting numbers is several times as fast as sorting positions, so each position goes into the
    low bits of its key wherever there is room.
    """
    low, bits = int(keys.min(initial=0)), len(keys).bit_length()
    if (int(keys.max(initial=0)) - low).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed, order = np.subtract(keys, low, dtype=np.int64), np.arange(len(keys))
    packed <<= bits
    packed |= order
    packed.sort()
    np.bitwise_and(packed, (1 << bits) - 1, out=order)
    packed >>= bits
    packed += low
    return packed, order


def distinct(keys: Ints) -> tuple[Ints, NDArray[np.int32]]:
    """`np.unique(keys, return_inverse=True)`, in a fraction of its time and memory."""
    keys, order = sorted_order(keys)
    new, codes = np.r_[True, keys[1:] != keys[:-1]][: len(keys)], np.empty(len(keys), np.int32)
    codes[order] = new.cumsum(dtype=np.int32) - 1
    return keys[new], codes


def pick(values: Any, index: Ints, otherwise: Any = np.nan) -> NDArray[Any]:
    """`values[index]`, with `otherwise` where the index is -1."""
    return np.append(values, otherwise)[index]
