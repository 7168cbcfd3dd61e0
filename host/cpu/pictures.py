"""Copying and turning grey pictures."""

from collections.abc import Sequence

import numpy as np
from numpy import intp, uint8, uint64

from eded.host.cpu import vectors as v
from eded.host.cpu.compiling import inline, reads, writes
from eded.host.cpu.native import handles, native

LANES = 32
_TILE = 16


def with_whole_rows(frames: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The frames as `handles` wants them. Only one whose rows are not contiguous is copied."""
    return [frame if frame.strides[-1] == 1 else frame.copy() for frame in frames]


def stacked(frames: Sequence[np.ndarray], spare: int = 0) -> np.ndarray:
    """As `np.stack` with room for `spare` more, but other threads are not woken for each frame."""
    frames, (height, width) = with_whole_rows(frames), frames[0].shape
    if width < LANES:
        raise ValueError(f"frames must be at least {LANES} wide")
    out = np.empty((len(frames) + spare, height, width), np.uint8)
    _stack(handles(frames, (height, width)), out)
    return out


@native(reads(intp, 1), writes(uint8, 3))
def _stack(frames: np.ndarray, out: np.ndarray) -> None:
    _, height, width = out.shape
    for n in range(len(frames)):
        frame, copy = v.picture(frames[n]), out[n]
        stride = frame.strides[0]
        rows, length = (1, height * width) if stride == width else (height, width)
        for y in range(rows):
            for start in range(0, length, LANES):
                x = min(start, length - LANES)  # the last vector overlaps the one before
                v.store(copy, y * width + x, v.load(frame, y * stride + x, LANES))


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
