"""A clip as a coarse volume of motion energies, and the windows of it in which something moves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eded.golden.config import FRAMES_PER_STEP, check_range
from eded.host.features import Run
from eded.host.features.energies import filters
from eded.host.features.energies.stabilising import neighbourhoods
from eded.host.features.working import resized, working_size
from eded.host.video import Clip, enough_frames

WINDOW = (4, 6, 4, filters.CHANNELS)  # steps, cells down, cells across, motions
FULL = 255  # a cell's value where one motion has all the energy

_CELL = 3  # samples
_MARGINS = [(2, 2), (1, 1), (0, 0)]  # empty cells, so that a window can overhang the picture
_RUN_STEPS = 32
_LEAST_MASS = 0.02
_WINDOWS_A_STEP = 90


@dataclass(frozen=True)
class Energies:
    """Runs of `cells` [step, y, x, motion], each the root of a motion's share of the energy.

    `corners` [window, step y x] index them, in order of time. A window's `masses` is the mean
    share of its energy that moves. `first` is the number in the clip of the run's first step.
    """

    pixels: int = 16_000  # frames are scaled to this area, up or down

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 1024, 1 << 17)

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        held: list[np.ndarray] = []
        first, overlap = 0, WINDOW[0] - 1
        for cells in _steps(map(self._scaled, enough_frames(clip, rate))):
            held.append(cells)
            if len(held) == _RUN_STEPS + overlap:
                yield _run(held, first)
                held, first = held[_RUN_STEPS:], first + _RUN_STEPS
        if len(held) > overlap or not first:
            yield _run(held + held[-1:] * (WINDOW[0] - len(held)), first)

    def _scaled(self, frame: np.ndarray) -> np.ndarray:
        """To whole cells less a pixel, so that the samples lie evenly about the middle."""
        side = _CELL * filters.STRIDE
        size = working_size(frame, self.pixels, enlarge=True)
        width, height = (round(length / side) * side - 1 for length in size)
        return resized(frame, (width, height))


def cut_windows(cells: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """uint8 [window, step, y, x, motion]"""
    return sliding_window_view(cells, WINDOW)[:, :, :, 0][tuple(corners.T)]


def mirror_windows(windows: np.ndarray) -> np.ndarray:
    return windows[..., ::-1, filters.MIRRORED]


def _steps(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    each = map(filters.energies, neighbourhoods(frames, filters.REACH))
    for step in zip(*[each] * FRAMES_PER_STEP, strict=False):
        shares = filters.pure_shares(np.add.reduce(step) / FRAMES_PER_STEP)
        size = shares.shape[1] // _CELL, shares.shape[0] // _CELL
        means = cv2.resize(shares, size, interpolation=cv2.INTER_AREA)
        yield np.rint(FULL * np.sqrt(means)).astype(np.uint8)


def _run(steps: list[np.ndarray], first: int) -> Run:
    cells = np.pad(steps, [(0, 0), *_MARGINS])
    totals = np.einsum("tyxm,tyxm->tyx", cells, cells, dtype=np.int32)
    for axis, length in enumerate(WINDOW[:3]):
        totals = sliding_window_view(totals, length, axis).sum(axis=-1)
    masses = totals / (FULL**2 * np.prod(WINDOW[:3]))
    ranked = np.sort(masses.reshape(len(masses), -1))[:, -_WINDOWS_A_STEP:]
    # However faint a step's motion is, its best window stays.
    least = np.clip(_LEAST_MASS, ranked[:, 0], ranked[:, -1])
    chosen = (masses >= least[:, None, None]) & (masses > 0)
    return {
        "cells": cells,
        "corners": np.argwhere(chosen).astype(np.int16),
        "masses": masses[chosen].astype(np.float32),
        "first": np.array(first),
    }
