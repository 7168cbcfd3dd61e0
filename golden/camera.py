"""Camera-shift removal.

The strips at the left and right of the frame must both ask for a shift. One moving object cannot
be in both, so it is not mistaken for the camera even against a blank wall. A shift must also win
by a margin that grows with the cost, since noise raises every shift's cost. Strips that hold
nothing but noise can still agree by chance.

Only whole pixels are removed, and no zoom or roll. Below a width of 48 the strips are too narrow
to compare, so dx is 0.
"""

import numpy as np

from eded.golden import config as c


def camera_shift(now: np.ndarray, before: np.ndarray, row_gain: bool = False) -> tuple[int, int]:
    """The (dy, dx) for which the background of `now[y, x]` is at `before[y + dy, x + dx]`."""
    rows = [_profiles(frame, 1, c.ROW_SUM_SHIFT) for frame in (now, before)]
    columns = [_profiles(frame, 0, c.COLUMN_SUM_SHIFT) for frame in (now, before)]
    return _best_shift(*(map(_curvature, rows) if row_gain else rows)), _best_shift(*columns)


def align(now: np.ndarray, before: np.ndarray, shift: tuple[int, int]) -> np.ndarray:
    """`before`, moved onto `now`. Pixels that it lacks come from `now`, so they show no change."""
    height, width = now.shape
    y = np.arange(height)[:, None] + shift[0]
    x = np.arange(width)[None, :] + shift[1]
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    return np.where(inside, before[y % height, x % width], now)


def _profiles(frame: np.ndarray, axis: int, drop_bits: int) -> np.ndarray:
    """[strip, i]: the slope of each strip's sums. A slope ignores changes in exposure."""
    width = c.strip_width(frame.shape[1])
    strips = frame[:, :width], frame[:, -width:]
    return np.diff([strip.sum(axis, dtype=np.int64) >> drop_bits for strip in strips])


def _curvature(slopes: np.ndarray) -> np.ndarray:
    """Rolling bands slope like a scene that moves, but they hardly curve."""
    return slopes - np.pad(slopes, [(0, 0), (c.CURVE_ROWS, 0)])[:, : -c.CURVE_ROWS]


def _best_shift(now: np.ndarray, before: np.ndarray) -> int:
    inner = np.arange(c.SHIFT_RANGE, now.shape[1] - c.SHIFT_RANGE)
    difference = now[:, None, inner] - before[:, np.array(c.SHIFTS)[:, None] + inner]
    half = 1 << (c.PROFILE_BITS - 1)
    wrapped = (difference + half) % (2 * half) - half
    cost = np.minimum(abs(wrapped), c.PROFILE_COST_CAP).sum(axis=2)  # [strip, shift]
    still = cost[:, :1]
    gain = (still - (still >> c.SHIFT_MARGIN_SHARE) - cost).min(axis=0)
    best = int(gain.argmax())
    return c.SHIFTS[best] if gain[best] > c.SHIFT_MARGIN else 0
