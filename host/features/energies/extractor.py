"""A clip as a coarse volume of oriented energies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from eded.golden.config import FRAMES_PER_STEP, check_range
from eded.host.features import Run
from eded.host.features.energies import filters, outlines
from eded.host.features.energies.stabilising import neighbourhoods
from eded.host.features.working import resized, working_size
from eded.host.runtime.streams import batched
from eded.host.video import Clip, enough_frames

FULL = 255  # a cell's value where one channel has all the energy
# For each channel, the one that it becomes in a mirror.
MIRRORED = [*filters.MIRRORED, *(filters.CHANNELS + each for each in outlines.MIRRORED)]

_CELL = 3  # samples
_RUN_STEPS = 32


@dataclass(frozen=True)
class Energies:
    """Runs of uint8 `cells` [step, y, x, channel], each the root of a share of the energy.

    The channels are the motions and then, if asked for, the orientations of `outlines`.
    """

    pixels: int = 16_000  # frames are scaled to this area, up or down
    outlines: bool = True

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 1024, 1 << 17)

    @property
    def channels(self) -> int:
        return len(MIRRORED) if self.outlines else filters.CHANNELS

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        steps = self._steps(map(self._scaled, enough_frames(clip, rate)))
        return ({"cells": np.array(run)} for run in batched(steps, _RUN_STEPS))

    def _scaled(self, frame: np.ndarray) -> np.ndarray:
        """To whole cells less a pixel, so that the samples lie evenly about the middle."""
        side = _CELL * filters.STRIDE
        size = working_size(frame, self.pixels, enlarge=True)
        width, height = (round(length / side) * side - 1 for length in size)
        return resized(frame, (width, height))

    def _steps(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        each = neighbourhoods(frames, filters.REACH)
        for step in zip(*[each] * FRAMES_PER_STEP, strict=False):
            total = np.add.reduce([filters.energies(nearby) for nearby in step])
            shares = filters.pure_shares(total / FRAMES_PER_STEP)
            if self.outlines:
                picture = step[0][filters.REACH : filters.REACH + FRAMES_PER_STEP].mean(axis=0)
                shares = np.dstack([shares, outlines.shares(picture)])
            size = shares.shape[1] // _CELL, shares.shape[0] // _CELL
            means = cv2.resize(shares, size, interpolation=cv2.INTER_AREA)
            yield np.rint(FULL * np.sqrt(means.clip(max=1))).astype(np.uint8)
