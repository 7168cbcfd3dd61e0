"""Cell codes as motion vectors."""

import numpy as np

from eded.golden import config as c

# A cell's speed in one direction, from the three bits that say "at least 1, 2 and 4".
_SPEEDS = np.array([0, *(c.SPEEDS[bits.bit_length() - 1] for bits in range(1, 8))])


def net_motion(codes: np.ndarray) -> np.ndarray:
    """[..., 2]: each code's speed to the right and down, less that the other way."""
    speeds = _SPEEDS[codes[..., None] >> np.arange(0, 12, 3) & 7]
    return speeds[..., ::2] - speeds[..., 1::2]
