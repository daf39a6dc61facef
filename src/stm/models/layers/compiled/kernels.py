"""The loops. Arrays are `[nodes, replicas, channels]`, and a head counts as one more replica.

A name that starts with `d_` is a gradient. Outputs are added to, unless a docstring says not.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from stm.models.layers.compiled import LANES
from stm.models.layers.compiled.lanes import add_product, load, store, total, zeros

Array = np.ndarray
At = tuple[int, ...]

_jit: Any = partial(njit, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)
_kernel, _inlined = _jit(cache=True), _jit(forceinline=True, no_cpython_wrapper=True)
_LEAK, _ROUNDER = 0.2, np.float32(1.5 * 2**23)
_DEPTH = 64
"""Terms that are summed in one go, so that their rows stay in the nearest cache."""


@_inlined
def _dot(a: Array, i: At, b: Array, j: At) -> float:
    sums = zeros(a)
    for c in range(0, a.shape[-1], LANES):
        sums = add_product(sums, load(a, (*i, c)), load(b, (*j, c)))
    return total(sums)


@_inlined
def _add(out: Array, i: At, factor: float, b: Array, j: At) -> None:
    for c in range(0, out.shape[-1], LANES):
        store(out, (*i, c), add_product(load(out, (*i, c)), factor, load(b, (*j, c))))


@_jit(forceinline=True, no_cpython_wrapper=True, fastmath={"contract"})
def _fading(x: Any) -> Any:
    """`exp(x)` for `x <= 0`, to single precision, in steps that can be vectorised."""
    # Adding this rounds to a whole number, and leaves it in the lowest bits.
    shifted = np.float32(x * np.float32(1.442695041) + _ROUNDER)
    halvings = shifted - _ROUNDER
    rest = x - halvings * np.float32(0.693359375) + halvings * np.float32(2.12194440e-4)
    series = np.float32(1 / 720)
    for term in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(term)
    power = np.int32((shifted.view(np.int32) + 127) << 23).view(np.float32)
    return np.float32(0) if x < -80 else series * power


@_kernel
def _exponentials(values: Array) -> None:
    """In place. Prediction is in double precision, and there every digit is kept."""
    if values.itemsize == 8:
        for k in range(len(values)):
            values[k] = np.exp(values[k])
    else:
        for k in range(len(values)):
            values[k] = _fading(np.float32(values[k]))


@_kernel
def tanh(values: Array, slope: Array) -> None:
    """In place, and overwrites `slope`."""
    one = values.dtype.type(1)
    for k in range(len(values)):
        slope[k] = -abs(values[k] + values[k])
    _exponentials(slope)
    for k in range(len(values)):
        values[k] = np.copysign((one - slope[k]) / (one + slope[k]), values[k])
        slope[k] = one - values[k] * values[k]


@_kernel
def elu(values: Array, slope: Array) -> None:
    """In place, and overwrites `slope`."""
    zero, one = values.dtype.type(0), values.dtype.type(1)
    for k in range(len(values)):
        slope[k] = zero if values[k] > 0 else values[k]
    _exponentials(slope)
    for k in range(len(values)):
        values[k] = values[k] if values[k] > 0 else slope[k] - one


# One signature for each precision, or numba would compile it again for each mix of layouts.
@_jit(
    [f"void({each}[:, :, :], {each}[:, :, :], {each}[:, :, :])" for each in ("f4", "f8")],
    cache=True,
)
def products(a: Array, b: Array, out: Array) -> None:
    """`out[r] += a[r] @ b[r]`, where the last axes of `b` and `out` are contiguous."""
    rows, terms = a.shape[1:]
    for start in range(0, terms, _DEPTH):
        stop = min(start + _DEPTH, terms)
        for first in range(0, rows, _DEPTH):
            last = min(first + _DEPTH, rows)
            for r in range(len(a)):
                for i in range(first, last - 3, 4):
                    i0, i1, i2, i3 = (
                        np.uint32(i),
                        np.uint32(i + 1),
                        np.uint32(i + 2),
                        np.uint32(i + 3),
                    )
                    for c in range(0, out.shape[2], LANES):
                        s0, s1 = load(out, (r, i0, c)), load(out, (r, i1, c))
                        s2, s3 = load(out, (r, i2, c)), load(out, (r, i3, c))
                        for k in range(np.uint64(start), np.uint64(stop)):
                            row = load(b, (r, k, c))
                            s0 = add_product(s0, a[r, i0, k], row)
                            s1 = add_product(s1, a[r, i1, k], row)
                            s2 = add_product(s2, a[r, i2, k], row)
                            s3 = add_product(s3, a[r, i3, k], row)
                        store(out, (r, i0, c), s0)
                        store(out, (r, i1, c), s1)
                        store(out, (r, i2, c), s2)
                        store(out, (r, i3, c), s3)
                for i in range(last - last % 4, last):
                    for k in range(start, stop):
                        _add(out, (r, i), a[r, i, k], b, (r, k))


@_kernel
def dots(x: Array, vectors: Array, out: Array) -> None:
    """With each of a replica's few `vectors`."""
    for n in range(x.shape[0]):
        for r in range(x.shape[1]):
            for k in range(vectors.shape[1]):
                out[n, r, k] += _dot(x, (n, r), vectors, (r, k))


@_kernel
def over_edges(
    score: Array, message: Array, edges: Array, share: Array, flat: Array, sums: Array, out: Array
) -> None:
    """Also fills in each edge's `share` of its receiver's attention, of which `flat` is a view.

    `sums` is for scratch.
    """
    heads, largest, sums = score.shape[1], sums[0], sums[1]
    largest[:] = -np.inf
    if len(edges) != 2:
        raise ValueError("edge_index must have two rows")
    for e in range(edges.shape[1]):
        source, target = np.uint64(edges[0, e]), np.uint64(edges[1, e])
        if max(source, target) >= len(score):
            raise IndexError("edge_index names a node that is not there")
        for h in range(heads):
            raw = score[source, h, 0] + score[target, h, 1]
            share[e, h] = max(raw, _LEAK * raw)
            largest[target, h] = max(largest[target, h], share[e, h])
    for e in range(edges.shape[1]):
        target = np.uint64(edges[1, e])
        for h in range(heads):
            share[e, h] -= largest[target, h]
    _exponentials(flat)
    for e in range(edges.shape[1]):
        target = np.uint64(edges[1, e])
        for h in range(heads):
            sums[target, h] += share[e, h]
    for e in range(edges.shape[1]):
        source, target = np.uint64(edges[0, e]), np.uint64(edges[1, e])
        for h in range(heads):
            share[e, h] /= sums[target, h]
            _add(out, (target, h), share[e, h], message, (source, h))


@_kernel
def over_edges_backward(
    score: Array,
    message: Array,
    edges: Array,
    share: Array,
    d_out: Array,
    d_share: Array,
    mean: Array,
    d_score: Array,
    d_message: Array,
) -> None:
    for e in range(edges.shape[1]):
        source, target = np.uint64(edges[0, e]), np.uint64(edges[1, e])
        for h in range(score.shape[1]):
            d_share[e, h] = _dot(d_out, (target, h), message, (source, h))
            mean[target, h] += share[e, h] * d_share[e, h]
            _add(d_message, (source, h), share[e, h], d_out, (target, h))
    for e in range(edges.shape[1]):
        source, target = np.uint64(edges[0, e]), np.uint64(edges[1, e])
        for h in range(score.shape[1]):
            slope = _LEAK + (1 - _LEAK) * (score[source, h, 0] + score[target, h, 1] > 0)
            d_raw = slope * share[e, h] * (d_share[e, h] - mean[target, h])
            d_score[source, h, 0] += d_raw
            d_score[target, h, 1] += d_raw


@_kernel
def over_memory(
    entry: Array,
    past: Array,
    query: Array,
    share: Array,
    flat: Array,
    vacant: Array,
    recency: Array,
    out: Array,
) -> None:
    """Also fills in each entry's `share`, `[nodes, heads, k + 1]`, of which `flat` is a view."""
    scale, length = entry.dtype.type(entry.shape[2] ** -0.5), len(vacant)
    for n in range(entry.shape[0]):
        for h in range(entry.shape[1]):
            own = (n, h)
            largest = vacant[0, n] + recency[h, 0] + scale * _dot(query, own, entry, own)
            share[n, h, 0] = largest
            for k in range(1, length):
                raw = vacant[k, n] + recency[h, k] + scale * _dot(query, own, past, (k - 1, n, h))
                share[n, h, k], largest = raw, max(largest, raw)
            for k in range(length):
                share[n, h, k] -= largest
    _exponentials(flat)
    for n in range(entry.shape[0]):
        for h in range(entry.shape[1]):
            sums = share[n, h, 0]
            for k in range(1, length):
                sums += share[n, h, k]
            scaling = entry.dtype.type(1) / sums
            for k in range(length):
                share[n, h, k] *= scaling
            for c in range(0, entry.shape[2], LANES):
                mixed = add_product(load(out, (n, h, c)), share[n, h, 0], load(entry, (n, h, c)))
                for k in range(1, length):
                    mixed = add_product(mixed, share[n, h, k], load(past, (k - 1, n, h, c)))
                store(out, (n, h, c), mixed)


@_kernel
def over_memory_backward(
    entry: Array,
    past: Array,
    query: Array,
    share: Array,
    d_out: Array,
    d_match: Array,
    d_memory: Array,
    d_query: Array,
    d_recency: Array,
) -> None:
    """Overwrites `d_memory`, of the entry and then the past. `d_match` is for scratch."""
    scale, length = entry.dtype.type(entry.shape[2] ** -0.5), len(d_match)
    for n in range(entry.shape[0]):
        for h in range(entry.shape[1]):
            own = (n, h)
            d_match[0] = _dot(d_out, own, entry, own)
            mean = share[n, h, 0] * d_match[0]
            for k in range(1, length):
                d_match[k] = _dot(d_out, own, past, (k - 1, n, h))
                mean += share[n, h, k] * d_match[k]
            for k in range(length):
                d_raw = share[n, h, k] * (d_match[k] - mean)
                d_recency[h, k] += d_raw
                d_match[k] = scale * d_raw
            for c in range(0, entry.shape[2], LANES):
                asked, d_mixed = load(query, (n, h, c)), load(d_out, (n, h, c))
                d_asked = add_product(load(d_query, (n, h, c)), d_match[0], load(entry, (n, h, c)))
                for k in range(1, length):
                    d_asked = add_product(d_asked, d_match[k], load(past, (k - 1, n, h, c)))
                store(d_query, (n, h, c), d_asked)
                for k in range(length):
                    d_held = add_product(zeros(entry), share[n, h, k], d_mixed)
                    store(d_memory, (k, n, h, c), add_product(d_held, d_match[k], asked))


@_kernel
def add_up(rows: Array, out: Array) -> None:
    for k in range(len(rows)):
        for c in range(len(out)):
            out[c] += rows[k, c]


@_kernel
def add_rows(out: Array, index: Array, rows: Array) -> None:
    whole = rows.shape[1] - rows.shape[1] % LANES
    for k in range(len(rows)):
        at = np.uint64(min(index[k], len(out) - 1))
        for c in range(0, whole, LANES):
            store(out, (at, c), add_product(load(out, (at, c)), 1.0, load(rows, (k, c))))
        for c in range(whole, rows.shape[1]):
            out[at, c] += rows[k, c]
