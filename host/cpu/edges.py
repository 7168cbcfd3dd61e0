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


@inline
def edges(frame: np.ndarray, at: int, threshold: int) -> v.Lanes:
    width = frame.shape[1]
    _, a1, _, a3, _ = _row(frame, at)
    b0, b1, b2, b3, b4 = _row(frame, at + width)
    _, c1, _, c3, _ = _row(frame, at + 2 * width)
    d0, d1, d2, d3, d4 = _row(frame, at + 3 * width)
    _, e1, _, e3, _ = _row(frame, at + 4 * width)
    # Every kernel is a sum of differences between pixels that face each other across the centre.
    down, across, main, anti = b2 - d2, c1 - c3, b1 - d3, b3 - d1
    wide_main, wide_anti, tall_main, tall_anti = b0 - d4, b4 - d0, a1 - e3, a3 - e1
    best = v.maximum(
        v.maximum(
            _rank(down + main + anti + wide_main + wide_anti, 0),
            _rank(across + main - anti + tall_main - tall_anti, 1),
        ),
        v.maximum(
            _rank(down + across + main + tall_anti - wide_anti, 2),
            _rank(down - across + anti + tall_main - wide_main, 3),
        ),
    )
    code = (c.EDGE_PRESENT + 6 - (best & 6)) | (best & 1)
    return v.convert(v.where(best > (threshold << 3 | 7), code, 0), uint8)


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
        v.convert(v.load(frame, at, LANES), int16),
        v.convert(v.load(frame, at + 1, LANES), int16),
        v.convert(v.load(frame, at + 2, LANES), int16),
        v.convert(v.load(frame, at + 3, LANES), int16),
        v.convert(v.load(frame, at + 4, LANES), int16),
    )


@inline
def _rank(response: v.Lanes, orientation: int) -> v.Lanes:
    """Magnitude, preference and sign in one number, so that a maximum picks the winner."""
    return v.maximum(response, 0 - response) << 3 | (6 - 2 * orientation) | response >> 15
