"""From a decoder's brightness plane to a full-range picture."""

from typing import Any

import numpy as np
from numpy import intp, uint8, uint16, uint32

from eded.host.cpu.pictures import LANES
from eded.host.jit import inline, reads, writes
from eded.host.jit import vectors as v
from eded.host.jit.native import BRIEF_PIXELS, native

_BYTE = np.dtype(np.uint8)


def from_luma(plane: Any, stride: int, shape: tuple[int, int], stretch: bool) -> np.ndarray:
    """The picture in a decoder's buffer. `stretch` takes levels 16 to 235 to the full range."""
    levels, out = np.frombuffer(plane, _BYTE), np.empty(shape, _BYTE)
    height, width = shape
    if not 0 < width <= stride or len(levels) < stride * (height - 1) + width:
        raise ValueError(f"a plane of {len(levels)} bytes cannot hold a picture of shape {shape}")
    _from_luma.unchecked(out.size < BRIEF_PIXELS, id(levels), stride, stretch, id(out))
    return out


@inline
def _level(luma: v.Lanes, stretch: bool) -> v.Lanes:
    if not stretch:
        return luma
    # 255 / 219 is 1 + 12 / 73, and 1 / 73 is close enough to 3592 / 2**18 to round the same.
    above = v.minimum(v.excess(luma, 16), 219)
    twelfths = v.convert(above, uint16) * 12 + 36
    return above + v.convert(v.convert(twelfths, uint32) * 3592 >> 18, uint8)


@native(reads(uint8, 1), intp, bool, writes(uint8, 2))
def _from_luma(levels: np.ndarray, stride: int, stretch: bool, out: np.ndarray) -> None:
    height, width = out.shape
    for y in range(height):
        if width < LANES:
            for x in range(width):
                v.store(out, y * width + x, _level(v.load(levels, y * stride + x, 1), stretch))
            continue
        for start in range(0, width, LANES):
            x = min(start, width - LANES)
            v.store(out, y * width + x, _level(v.load(levels, y * stride + x, LANES), stretch))
