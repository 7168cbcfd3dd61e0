"""As luma.py, for video of 9 to 15 bits. Other video is spared compiling it."""

from typing import Any

import numpy as np
from numpy import intp, uint8, uint16, uint32

from eded.host.cpu.pictures import LANES
from eded.host.jit import reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import BRIEF_PIXELS, native

_FRACTION = 7  # bits of a level that are kept until it is rounded


def from_deep_luma(
    plane: Any, stride: int, shape: tuple[int, int], bits: int, stretch: bool
) -> np.ndarray:
    """A level is the low `bits` of two bytes. The picture must be LANES wide or more."""
    levels, out = np.frombuffer(plane, np.uint16), np.empty(shape, np.uint8)
    stride //= levels.itemsize
    if not LANES <= shape[1] <= stride or len(levels) < stride * (shape[0] - 1) + shape[1]:
        raise ValueError(f"a plane of {len(levels)} levels cannot hold a picture of shape {shape}")
    black, span = (16 << bits - 8, 219 << bits - 8) if stretch else (0, (1 << bits) - 1)
    gain = round((255 << _FRACTION + bits) / span)
    _from_deep_luma(
        levels, stride, black, span, 16 - bits, gain, out, brief=out.size < BRIEF_PIXELS
    )
    return out


@native(reads(uint16, 1), intp, intp, intp, intp, uint16, writes(uint8, 2))
def _from_deep_luma(
    levels: np.ndarray, stride: int, black: int, span: int, spare: int, gain: int, out: np.ndarray
) -> None:
    height, width = out.shape
    for y in range(height):
        for start in range(0, width, LANES):
            x = min(start, width - LANES)
            above = v.minimum(v.excess(v.load(levels, y * stride + x, LANES), black), span) << spare
            level = v.convert(v.convert(above, uint32) * gain >> 16, uint16)
            v.store(out, y * width + x, v.convert(level + (1 << _FRACTION - 1) >> _FRACTION, uint8))
