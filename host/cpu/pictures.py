"""Handing several frames to a kernel at once."""

from collections.abc import Sequence

import numpy as np
from numpy import intp, uint8

from eded.host.cpu import vectors as v
from eded.host.cpu.compiling import reads, writes
from eded.host.cpu.native import handles, native

LANES = 32

# glibc returns blocks of frames to the system as they are freed, and each new one then faults on
# every page, unless it has once seen a larger block freed. This one is never touched.
np.empty(1 << 24, np.uint8)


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
