"""Flicker and contrast, as in golden/light.py."""

import numpy as np
from numpy import uint8, uint16

from eded.golden import config as c
from eded.host.jit import inline
from eded.host.jit import vectors as v

_LANES, _BORDER = 32, c.BORDER
_INDEX = np.arange(_LANES, dtype=np.uint8)
# A sampled lane holds its number, and any other lane a number that no row reaches.
_SAMPLED = np.where(_INDEX % c.SAMPLE_STRIDE == c.SAMPLE_STRIDE // 2, _INDEX, 255)
assert c.MAX_SIDE // _LANES * c.NOISE_CAP < 256  # a row's changes are summed in bytes


@inline
def deflicker(now: np.ndarray, before: np.ndarray) -> None:
    """Change `before` in place."""
    height, width = now.shape
    for y in range(height):
        start = y * width
        left, right = _change(now, before, start), _change(now, before, start + width - c.BORDER)
        agreed = min(max(0, min(left, right)), max(left, right))
        if agreed:
            darker, brighter = max(-agreed, 0), max(agreed, 0)
            # The last vector overlaps the one before, so it is read before any is written.
            last = v.load(before, start + width - _LANES, _LANES)
            for at in range(start, start + width - _LANES, _LANES):
                v.store(before, at, _shifted(v.load(before, at, _LANES), darker, brighter))
            v.store(before, start + width - _LANES, _shifted(last, darker, brighter))


@inline
def _shifted(pixels: v.Lanes, darker: int, brighter: int) -> v.Lanes:
    return v.minimum(v.excess(pixels, darker), 255 - brighter) + brighter


@inline
def _change(now: np.ndarray, before: np.ndarray, at: int) -> int:
    new, old = v.load(now, at, _BORDER), v.load(before, at, _BORDER)
    total = v.total(v.convert(new, uint16)) - v.total(v.convert(old, uint16))
    return (total + c.BORDER // 2) >> c.BORDER_BITS


@inline
def measure_contrast(now: np.ndarray, before: np.ndarray, last: int) -> int:
    height, width = now.shape
    high, low, change = v.zeros(uint8, _LANES), v.zeros(uint8, _LANES) + 255, 0
    for y in range(c.SAMPLE_STRIDE // 2, height, c.SAMPLE_STRIDE):
        changes = v.zeros(uint8, _LANES)
        for x in range(0, width, _LANES):
            sampled = v.load(_SAMPLED, 0, _LANES) < min(width - x, _LANES)
            new, old = v.load(now, y * width + x, _LANES), v.load(before, y * width + x, _LANES)
            high = v.maximum(high, v.where(sampled, new, 0))
            low = v.minimum(low, v.where(sampled, new, 255))
            size = v.minimum(v.excess(new, old) | v.excess(old, new), c.NOISE_CAP)
            changes = changes + v.where(sampled, size, 0)
        change += v.total(v.convert(changes, uint16))
    if not change:
        return last
    spread = v.greatest(high) - (255 - v.greatest(255 - low)) >> c.PIXEL_BITS - c.CONTRAST_BITS
    samples = (height // c.SAMPLE_STRIDE) * (width // c.SAMPLE_STRIDE)
    return min(c.FULL_CONTRAST, 1 + max(spread, c.NOISE_WEIGHT * change // samples))
