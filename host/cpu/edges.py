"""Edges and the change test, as in golden/edges.py and golden/background.py.

Each function takes the offset of a 5×5 window's corner in a frame, and answers for that window
and the LANES - 1 to its right.
"""

import numpy as np
from numpy import int16, uint8

from eded.golden import config as c
from eded.host.jit import inline
from eded.host.jit import vectors as v

LANES = 32
_HALF = LANES // 2  # all the responses of so many windows fit the registers of AVX2


@inline
def edges(frame: np.ndarray, at: int, threshold: int) -> v.Lanes:
    best = v.joined(_strongest(frame, at), _strongest(frame, at + _HALF))
    code = best & 7 ^ c.EDGE_PRESENT + 6
    return v.convert(v.where(best > (threshold << 3 | 7), code, 0), uint8)


@inline
def _strongest(frame: np.ndarray, at: int) -> v.Lanes:
    """The strongest response of each window: eight times its size, then its preference and sign."""
    width = frame.shape[1]
    _, a1, _, a3, _ = _row(frame, at)
    b0, b1, b2, b3, b4 = _row(frame, at + width)
    _, c1, _, c3, _ = _row(frame, at + 2 * width)
    d0, d1, d2, d3, d4 = _row(frame, at + 3 * width)
    _, e1, _, e3, _ = _row(frame, at + 4 * width)
    # Every kernel is a sum of differences between pixels that face each other across the centre.
    down, across, main, anti = b2 - d2, c1 - c3, b1 - d3, b3 - d1
    wide_main, wide_anti, tall_main, tall_anti = b0 - d4, b4 - d0, a1 - e3, a3 - e1
    level = down + main + anti + wide_main + wide_anti << 3
    upright = across + main - anti + tall_main - tall_anti << 3
    rising = down + across + main + tall_anti - wide_anti << 3
    falling = down - across + anti + tall_main - wide_main << 3
    positive = v.maximum(v.maximum(level + 6, upright + 4), v.maximum(rising + 2, falling))
    negative = v.minimum(v.minimum(level - 6, upright - 4), v.minimum(rising - 2, falling))
    return v.maximum(positive, 1 - negative)


@inline
def differs(now: np.ndarray, before: np.ndarray, at: int) -> v.Lanes:
    """How much the centre pixel changed. `changed` can only hold where this is over threshold."""
    centre = at + 2 * now.shape[1] + 2
    new, old = v.load(now, centre, LANES), v.load(before, centre, LANES)
    return v.excess(new, old) | v.excess(old, new)


@inline
def changed(now: np.ndarray, before: np.ndarray, at: int, threshold: int) -> v.Lanes:
    width = now.shape[1]
    centre = at + 2 * width + 2
    new, old = v.load(now, centre, LANES), v.load(before, centre, LANES)
    up, down = v.load(before, centre - width, LANES), v.load(before, centre + width, LANES)
    left, right = v.load(before, centre - 1, LANES), v.load(before, centre + 1, LANES)
    low = old - (v.excess(old, v.minimum(v.minimum(up, down), v.minimum(left, right))) >> 1)
    high = old + (v.excess(v.maximum(v.maximum(up, down), v.maximum(left, right)), old) >> 1)
    return (v.excess(low, new) | v.excess(new, high)) > threshold


@inline
def _row(frame: np.ndarray, at: int) -> tuple:
    return (
        v.convert(v.load(frame, at, _HALF), int16),
        v.convert(v.load(frame, at + 1, _HALF), int16),
        v.convert(v.load(frame, at + 2, _HALF), int16),
        v.convert(v.load(frame, at + 3, _HALF), int16),
        v.convert(v.load(frame, at + 4, _HALF), int16),
    )
