"""Directional edges."""

import numpy as np

from eded.golden import config as c

_HORIZONTAL = np.array([[0] * 5, [1] * 5, [0] * 5, [-1] * 5, [0] * 5])
_RISING = np.array(
    [
        [0, 0, 0, 1, 0],
        [0, 1, 1, 0, -1],
        [0, 1, 0, -1, 0],
        [1, 0, -1, -1, 0],
        [0, -1, 0, 0, 0],
    ]
)
KERNELS = np.array([_HORIZONTAL, _HORIZONTAL.T, _RISING, _RISING[:, ::-1]])


def edges(frame: np.ndarray, threshold: int) -> np.ndarray:
    """An edge code for each 5×5 window of the frame, so the result is 4 smaller each way.

    The orientations are horizontal, vertical, rising and falling. The code of no edge is 0.
    """
    height, width = (side - c.KERNEL + 1 for side in frame.shape)
    responses = np.zeros((c.ORIENTATIONS, height, width), np.int16)
    for k, y, x in np.argwhere(KERNELS):
        responses[k] += frame[y : y + height, x : x + width] * np.int16(KERNELS[k, y, x])
    orientation = abs(responses).argmax(axis=0)  # the first wins a tie
    strongest = np.take_along_axis(responses, orientation[None], axis=0)[0]
    code = c.EDGE_PRESENT + 2 * orientation + (strongest < 0)
    return np.where(abs(strongest) > threshold, code, 0).astype(np.uint8)
