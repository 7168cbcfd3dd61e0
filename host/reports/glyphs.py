"""Cell codes as lines that a person can read: a stroke an edge, and an arrow for the motion."""

from collections.abc import Iterator

import numpy as np

from eded.golden import config as c
from eded.host.features.motion.vectors import net_motion

Line = tuple[np.ndarray, np.ndarray]  # from one (x, y) to another, where a cell's side is 1

# The way that each kernel's edge runs: level, upright, rising and falling.
_ORIENTATIONS = 0.42 * np.array([(1, 0), (0, 1), (0.707, -0.707), (0.707, 0.707)])
_FIRST_ORIENTATION_BIT = c.CODE_BITS - c.ORIENTATIONS
_HEADINGS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")
_AGREEMENT = 0.4  # of the cells' speed, that must be left once their directions are summed


def edge_lines(codes: np.ndarray) -> Iterator[Line]:
    for y, x in np.argwhere(codes):
        middle = np.array([x, y]) + 0.5
        for bit, half in enumerate(_ORIENTATIONS, _FIRST_ORIENTATION_BIT):
            if int(codes[y, x]) >> bit & 1:
                yield middle - half, middle + half


def arrow_lines(codes: np.ndarray) -> Iterator[Line]:
    """A shaft and two barbs for each cell whose motion does not cancel out."""
    motion = net_motion(codes)
    for y, x in np.argwhere(motion.any(axis=-1)):
        speed = np.hypot(*motion[y, x])
        along = motion[y, x] / speed
        half, across = along * min(0.45, 0.14 + 0.075 * speed), along[::-1] * (1, -1)
        middle = np.array([x, y]) + 0.5
        yield middle - half, middle + half
        for side in (across, -across):
            yield middle + half, middle + half - 0.2 * along + 0.14 * side


def heading(codes: np.ndarray) -> str:
    """The motion in a few words."""
    motion = net_motion(codes).reshape(-1, 2)
    x, y = motion.sum(axis=0)
    if not codes.any():
        return "still"
    if np.hypot(x, y) <= _AGREEMENT * np.hypot(*motion.T).sum():
        return "mixed"
    return _HEADINGS[round(np.arctan2(y, x) / (np.pi / 4)) % 8]
