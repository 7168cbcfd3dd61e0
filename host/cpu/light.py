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
def deflicker(now: np.ndarray, before: np.ndarray, row_gain: bool) -> None:
    """Change `before` in place."""
    height, width = now.shape
    for y in range(height):
        start, end = y * width, (y + 1) * width
        old_left, old_right = _end(before, start), _end(before, end - c.BORDER)
        left = (_end(now, start) - old_left + c.BORDER // 2) >> c.BORDER_BITS
        right = (_end(now, end - c.BORDER) - old_right + c.BORDER // 2) >> c.BORDER_BITS
        offset, gain = min(max(0, min(left, right)), max(left, right)), c.UNIT_GAIN
        if not offset:
            continue
        if row_gain:
            level = (old_left + old_right) >> c.BORDER_BITS
            change = min(abs(left + right), c.END_TRUST * abs(offset), level)
            share = change * c.UNIT_GAIN // (level + 1)
            offset, gain = 0, gain + (share if offset > 0 else -share)
        # The last vector overlaps the one before, so it is read before any is written.
        last = v.load(before, end - _LANES, _LANES)
        for at in range(start, end - _LANES, _LANES):
            v.store(before, at, _relit(v.load(before, at, _LANES), offset, gain))
        v.store(before, end - _LANES, _relit(last, offset, gain))


@inline
def _relit(pixels: v.Lanes, offset: int, gain: int) -> v.Lanes:
    if offset:
        return v.minimum(v.excess(pixels, max(-offset, 0)), 255 - max(offset, 0)) + max(offset, 0)
    scaled = (v.convert(pixels, uint16) * gain + c.UNIT_GAIN // 2) >> c.GAIN_BITS
    return v.convert(v.minimum(scaled, 255), uint8)


@inline
def _end(picture: np.ndarray, at: int) -> int:
    return v.total(v.convert(v.load(picture, at, _BORDER), uint16))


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
