"""Swapping a picture's rows and columns, as a part of a kernel."""

import numpy as np
from numpy import uint8, uint64

from eded.host.jit import inline
from eded.host.jit import vectors as v

LEAST_SIDE = 32
_TILE = 16  # two square tiles lie side by side in a vector


@inline
def transpose(source: np.ndarray, out: np.ndarray) -> None:
    (height, width), stride = source.shape, source.strides[0]
    for top in range(0, height, _TILE):
        y = min(top, height - _TILE)
        for left in range(0, width, LEAST_SIDE):
            x = min(left, width - LEAST_SIDE)
            upper = _columns(source, y * stride + x, stride)
            lower = _columns(source, (y + 8) * stride + x, stride)
            for pair in range(8):
                one, other = v.reinterpret(upper[pair], uint64), v.reinterpret(lower[pair], uint64)
                at = (x + 2 * pair) * height + y
                _store_tiles(out, at, v.interleave_low(one, other))
                _store_tiles(out, at + height, v.interleave_high(one, other))


@inline
def _columns(source: np.ndarray, at: int, stride: int) -> tuple:
    """Eight rows of the tiles, as eight vectors that each hold two of a tile's columns."""
    a, b = v.load(source, at, LEAST_SIDE), v.load(source, at + stride, LEAST_SIDE)
    c, d = v.load(source, at + 2 * stride, LEAST_SIDE), v.load(source, at + 3 * stride, LEAST_SIDE)
    e, f = v.load(source, at + 4 * stride, LEAST_SIDE), v.load(source, at + 5 * stride, LEAST_SIDE)
    g, h = v.load(source, at + 6 * stride, LEAST_SIDE), v.load(source, at + 7 * stride, LEAST_SIDE)
    low, high = v.interleave_low, v.interleave_high
    for _ in range(3):  # shuffles, as of a pack of cards
        first = low(a, e), high(a, e), low(b, f), high(b, f)
        e, f, g, h = low(c, g), high(c, g), low(d, h), high(d, h)
        a, b, c, d = first
    return a, b, c, d, e, f, g, h


@inline
def _store_tiles(out: np.ndarray, at: int, columns: v.Lanes) -> None:
    pixels = v.reinterpret(columns, uint8)
    v.store(out, at, v.first_half(pixels))
    v.store(out, at + _TILE * out.shape[1], v.second_half(pixels))
