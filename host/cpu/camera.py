"""Camera-shift removal, as in golden/camera.py."""

import numpy as np
from numpy import uint8, uint16, uint32

from eded.golden import config as c
from eded.host.jit import inline
from eded.host.jit import vectors as v

_LANES = 32
_INDEX = np.arange(_LANES, dtype=np.uint8)

# [axis, strip, i], with room for a vector to run past the end. Bytes wrap as the costs require.
PROFILES_SHAPE = (2, 2, c.MAX_SIDE + 2 * _LANES)
assert c.PROFILE_BITS == 8

_strip_width = inline(c.strip_width)


@inline
def measure_profiles(frame: np.ndarray, profiles: np.ndarray, row_gain: bool) -> None:
    height, width = frame.shape
    span = _strip_width(width)
    for strip in range(2):
        left, rows, columns = strip * (width - span), profiles[0, strip], profiles[1, strip]
        for y in range(height):
            row_sum = 0
            for x in range(0, span, _LANES):
                pixels = _first(v.load(frame, y * width + left + x, _LANES), span - x)
                row_sum += v.total(v.convert(pixels, uint32))
            rows[y] = row_sum >> c.ROW_SUM_SHIFT
        for x in range(0, span, _LANES):
            sums = v.zeros(uint16, _LANES)  # may wrap, but only above the bits that are kept
            for y in range(height):
                sums = sums + v.convert(v.load(frame, y * width + left + x, _LANES), uint16)
            v.store(columns, x, v.convert(sums >> c.COLUMN_SUM_SHIFT, uint8))
        _differentiate(rows, height)
        _differentiate(columns, span)
        if row_gain:
            _curve(rows, height)


@inline
def camera_shift(now: np.ndarray, before: np.ndarray, height: int, width: int) -> tuple[int, int]:
    """(dy, dx), from the profiles of two frames."""
    return (
        _best_shift(now[0], before[0], height - 1),
        _best_shift(now[1], before[1], _strip_width(width) - 1),
    )


@inline
def align(now: np.ndarray, before: np.ndarray, dy: int, dx: int, out: np.ndarray) -> None:
    height, width = now.shape
    for start in range(0, height * width, _LANES):
        v.store(out, start, v.load(now, start, _LANES))
    left, right = max(0, -dx), min(width, width - dx)
    for y in range(max(0, -dy), min(height, height - dy)):
        for start in range(left, right, 16):
            at = y * width + min(start, right - 16)
            v.store(out, at, v.load(before, at + dy * width + dx, 16))


@inline
def _first(vector: v.Lanes, count: int) -> v.Lanes:
    return v.where(v.load(_INDEX, 0, _LANES) < min(count, _LANES), vector, 0)


@inline
def _differentiate(sums: np.ndarray, count: int) -> None:
    for i in range(0, count, _LANES):
        v.store(sums, i, v.load(sums, i + 1, _LANES) - v.load(sums, i, _LANES))


@inline
def _curve(slopes: np.ndarray, count: int) -> None:
    for i in range(c.CURVE_ROWS + count // _LANES * _LANES, 0, -_LANES):
        v.store(slopes, i, v.load(slopes, i, _LANES) - v.load(slopes, i - c.CURVE_ROWS, _LANES))


@inline
def _cost(now: np.ndarray, before: np.ndarray, count: int, shift: int) -> int:
    cost, end = 0, count - c.SHIFT_RANGE
    for i in range(c.SHIFT_RANGE, end, _LANES):
        difference = v.load(now, i, _LANES) - v.load(before, i + shift, _LANES)
        size = v.minimum(v.minimum(difference, 0 - difference), c.PROFILE_COST_CAP)
        cost += v.total(v.convert(_first(size, end - i), uint32))
    return cost


@inline
def _best_shift(now: np.ndarray, before: np.ndarray, count: int) -> int:
    left, right = _cost(now[0], before[0], count, 0), _cost(now[1], before[1], count, 0)
    left -= left >> c.SHIFT_MARGIN_SHARE
    right -= right >> c.SHIFT_MARGIN_SHARE
    best, best_gain = 0, c.SHIFT_MARGIN
    for shift in c.SHIFTS:
        gain = min(
            left - _cost(now[0], before[0], count, shift),
            right - _cost(now[1], before[1], count, shift),
        )
        if gain > best_gain:
            best, best_gain = shift, gain
    return best
