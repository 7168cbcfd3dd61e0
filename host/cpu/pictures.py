"""Handing several frames to a kernel at once."""

from collections.abc import Sequence

import numpy as np

from eded.host.jit import inline
from eded.host.jit import vectors as v

LANES = 32

# glibc returns blocks of frames to the system as they are freed, and each new one then faults on
# every page, unless it has once seen a larger block freed. This one is never touched.
np.empty(1 << 24, np.uint8)


def with_whole_rows(frames: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The frames as `handles` wants them. Only one whose rows are not contiguous is copied."""
    return [frame if frame.strides[-1] == 1 else frame.copy() for frame in frames]


@inline
def copy_picture(handle: int, out: np.ndarray) -> None:
    """One of `handles`, which must be LANES wide or more."""
    picture, (height, width) = v.picture(handle), out.shape
    stride = picture.strides[0]
    rows, length = (1, height * width) if stride == width else (height, width)
    for y in range(rows):
        for start in range(0, length, LANES):
            x = min(start, length - LANES)  # the last vector overlaps the one before
            v.store(out, y * width + x, v.load(picture, y * stride + x, LANES))
