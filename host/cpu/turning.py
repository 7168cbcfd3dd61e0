"""Swapping a picture's rows and columns."""

import numpy as np
from numpy import intp, uint8, uint64

from eded.host.cpu.pictures import with_whole_rows
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import handles, native

_TILE = 16


def transposed(picture: np.ndarray) -> np.ndarray:
    if min(picture.shape) < _TILE:
        return picture.T.copy()
    held, out = with_whole_rows([picture]), np.empty(picture.shape[::-1], np.uint8)
    _transpose_one(handles(held, picture.shape), out)
    return out


@inline
def _riffle(rows: tuple) -> tuple:
    """Shuffle eight vectors like a pack of cards."""
    a, b, c, d, e, f, g, h = rows
    low, high = v.interleave_low, v.interleave_high
    return (
        low(a, e),
        high(a, e),
        low(b, f),
        high(b, f),
        low(c, g),
        high(c, g),
        low(d, h),
        high(d, h),
    )


@inline
def transpose(source: np.ndarray, out: np.ndarray) -> None:
    (height, width), stride = source.shape, source.strides[0]
    for top in range(0, height, _TILE):
        y = min(top, height - _TILE)
        for left in range(0, width, _TILE):
            x = min(left, width - _TILE)
            upper = _columns(source, y * stride + x, stride)
            lower = _columns(source, (y + 8) * stride + x, stride)
            for pair in range(8):
                one, other = v.reinterpret(upper[pair], uint64), v.reinterpret(lower[pair], uint64)
                at = (x + 2 * pair) * height + y
                v.store(out, at, v.reinterpret(v.interleave_low(one, other), uint8))
                v.store(out, at + height, v.reinterpret(v.interleave_high(one, other), uint8))


@inline
def _columns(source: np.ndarray, at: int, stride: int) -> tuple:
    """Eight rows of a tile, as eight vectors that each hold two of their columns."""
    rows = (
        v.load(source, at, _TILE),
        v.load(source, at + stride, _TILE),
        v.load(source, at + 2 * stride, _TILE),
        v.load(source, at + 3 * stride, _TILE),
        v.load(source, at + 4 * stride, _TILE),
        v.load(source, at + 5 * stride, _TILE),
        v.load(source, at + 6 * stride, _TILE),
        v.load(source, at + 7 * stride, _TILE),
    )
    return _riffle(_riffle(_riffle(rows)))


@native(reads(intp, 1), writes(uint8, 2))
def _transpose_one(picture: np.ndarray, out: np.ndarray) -> None:
    transpose(v.picture(picture[0]), out)
