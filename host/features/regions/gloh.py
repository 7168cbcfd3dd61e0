"""Gradient location and orientation histograms: 17 log-polar cells of 8 orientations.

An orientation has no sign, so a dark actor on a light wall looks like a light one on a dark wall.
"""

import cv2
import numpy as np
from numba import float32

from eded.host.features.regions.pyramid import RADIUS, RATIO, Level
from eded.host.jit import kernel, reads, writes

SECTORS = 8
_BINS = 8  # a power of two
_RINGS = (0.42, 0.8)  # their middles, in radii
_SPREADS = (0.1, 0.11, 0.15)  # between a cell's samples, from the centre outwards

LENGTH = (1 + len(_RINGS) * SECTORS) * _BINS
_ANGLES = 2 * np.pi * np.arange(SECTORS) / SECTORS
COMPASS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
MIRRORED_SECTORS = (SECTORS // 2 - np.arange(SECTORS)) % SECTORS

_MIRRORED_CELLS = np.r_[0, 1 + MIRRORED_SECTORS, 1 + SECTORS + MIRRORED_SECTORS]
MIRRORED = (_MIRRORED_CELLS[:, None] * _BINS + -np.arange(_BINS) % _BINS).ravel()

_DISC = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x * y) < 4])
_SAMPLES = np.array(  # [cell, sample, x y]; neighbouring cells overlap a little
    [_DISC * _SPREADS[0]]
    + [
        ring * way + _DISC * spread
        for ring, spread in zip(_RINGS, _SPREADS[1:], strict=True)
        for way in COMPASS
    ],
    np.float32,
)
_GAIN = 600  # the root of a share is seldom over 0.4
_FLAT = 20  # gradient that is added to a region's, so that a blank one stays blank


def describe(
    levels: list[Level], regions: np.ndarray, emphasis: np.ndarray | None = None
) -> np.ndarray:
    """uint8 [region, LENGTH] for rows of x, y and radius. `emphasis` weighs a frame's pixels."""
    counts = np.zeros((len(regions), LENGTH), np.float32)
    homes = np.rint(np.log(regions[:, 2] / RADIUS) / np.log(RATIO)).clip(0, len(levels) - 1)
    for number, level in enumerate(levels):
        if not len(here := np.flatnonzero(homes == number)):
            continue
        strength, angle = level.polar
        if emphasis is not None:
            strength = strength * cv2.resize(emphasis, strength.shape[::-1])
        radii = regions[here, 2] / level.zoom[0]
        local = np.column_stack([level.from_frame(regions[here, :2]), radii])
        found = counts[here]
        _count(strength, angle, local.astype(np.float32), _SAMPLES, found)
        counts[here] = found
    counts /= counts.sum(axis=1, keepdims=True) + _FLAT
    return np.minimum(_GAIN * np.sqrt(counts) + 0.5, 255).astype(np.uint8)


@kernel(
    reads(float32, 2), reads(float32, 2), reads(float32, 2), reads(float32, 3), writes(float32, 2)
)
def _count(
    strength: np.ndarray,
    angle: np.ndarray,
    regions: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
) -> None:
    height, width = strength.shape
    for n in range(len(regions)):
        across, down, radius = regions[n, 0] + 0.5, regions[n, 1] + 0.5, regions[n, 2]
        for sample in range(samples.shape[1]):
            for cell in range(len(samples)):
                x = across + radius * samples[cell, sample, 0]
                y = down + radius * samples[cell, sample, 1]
                if 0 <= x < width and 0 <= y < height:
                    row, column = np.uint32(y), np.uint32(x)  # unsigned, so no index can wrap
                    turn = angle[row, column] * np.float32(_BINS / np.pi)
                    low, weight = np.int32(turn), strength[row, column]
                    upper = weight * (turn - np.float32(low))
                    counts[n, np.uint32(cell * _BINS + (low & _BINS - 1))] += weight - upper
                    counts[n, np.uint32(cell * _BINS + (low + 1 & _BINS - 1))] += upper
