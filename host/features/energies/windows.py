"""The places in a clip's volume of energies at which a template is tried, at any scale."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import prod
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eded.golden.config import check_range
from eded.host.features import Run
from eded.host.features.energies.extractor import FULL, MIRRORED
from eded.host.features.energies.filters import CHANNELS as MOTIONS

WINDOW = (4, 6, 4)  # cells in time, down and across

_MARGINS = [(0, 0), (2, 2), (1, 1), (0, 0)]  # empty cells, so that a window can overhang
_HELD_BYTES = 1 << 23  # a larger volume waits in a temporary file
_BLOCK_STEPS = 32


@dataclass(frozen=True)
class Volume:
    """A clip's cells [step, y, x, channel], to be read many times from one extraction."""

    file: IO[bytes]
    length: int
    shape: tuple[int, ...]  # of a step

    def read(self, start: int, end: int) -> np.ndarray:
        self.file.seek(start * prod(self.shape))
        data = self.file.read((end - start) * prod(self.shape))
        return np.frombuffer(data, np.uint8).reshape(-1, *self.shape)


@contextmanager
def volume_of(runs: Iterable[Run]) -> Iterator[Volume]:
    with SpooledTemporaryFile(_HELD_BYTES) as file:
        length = 0
        for run in runs:
            file.write(run["cells"].tobytes())
            length += len(run["cells"])
        yield Volume(file, length, run["cells"].shape[1:])


@dataclass(frozen=True, eq=False)
class Windows:
    """Some windows of a clip at one scale, in order of time."""

    cells: np.ndarray  # uint8 [time, y, x, channel]
    first: int  # the time in the clip of cells[0]
    corners: np.ndarray  # [window, time y x] in `cells`
    masses: np.ndarray  # float32 [window]: the mean share of its energy that moves

    @property
    def places(self) -> np.ndarray:
        return self.corners + np.array([self.first, 0, 0])

    def cut(self, chosen: np.ndarray) -> np.ndarray:
        """uint8 [window, time, y, x, channel]"""
        views = sliding_window_view(self.cells, (*WINDOW, self.cells.shape[-1]))[:, :, :, 0]
        return views[tuple(self.corners[chosen].T)]


@dataclass(frozen=True)
class Scale:
    """Cells that are `zoom` times as wide and high as the extractor's, and about `steps` long.

    At each time, the `most` windows that move most are tried, if they have `least_mass`.
    """

    zoom: float
    steps: float
    most: int
    least_mass: float = 0.0

    def __post_init__(self) -> None:
        check_range("most", self.most, 1, 256)
        if not (1 <= self.zoom <= 8 and 1 <= self.steps <= 64 and 0 <= self.least_mass <= 1):
            raise ValueError("a scale is out of range")

    def windows(self, volume: Volume) -> Iterator[Windows]:
        """A clip that is shorter than a window is stretched to fill it."""
        count, overlap = max(WINDOW[0], round(volume.length / self.steps)), WINDOW[0] - 1
        block = max(WINDOW[0], int(_BLOCK_STEPS / self.steps))
        for first in range(0, count - overlap, block):
            times = np.arange(first, min(first + block + overlap, count) + 1)
            bounds = -(-times * volume.length // count)
            starts = bounds[:-1].clip(max=volume.length - 1)
            steps = volume.read(starts[0], bounds[-1])
            cells = self._pooled(steps, starts - starts[0])
            if len((found := self._moving(np.pad(cells, _MARGINS), first)).masses):
                yield found

    def _pooled(self, steps: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Cells that last from each start to the next. Shares are averaged, and not their roots."""
        if self.zoom == 1 and len(steps) <= len(starts):
            return steps[starts]
        (length, height, width, channels), times = steps.shape, np.arange(len(steps))
        ends = np.maximum(np.append(starts[1:], length), starts + 1)
        during = ((starts[:, None] <= times) & (times < ends[:, None])) / (ends - starts)[:, None]
        shares = np.square(steps, dtype=np.float32).reshape(length, -1)
        shares = (during.astype(np.float32) @ shares).reshape(len(starts), height, -1)
        shares = (_averaging(height, self.zoom) @ shares).reshape(len(starts), -1, width, channels)
        return np.rint(np.sqrt(_averaging(width, self.zoom) @ shares)).astype(np.uint8)

    def _moving(self, cells: np.ndarray, first: int) -> Windows:
        motions = cells[..., :MOTIONS]
        totals = np.einsum("tyxm,tyxm->tyx", motions, motions, dtype=np.int32)
        for length in WINDOW:
            totals = np.add.reduce(
                [totals[n : len(totals) - length + 1 + n] for n in range(length)]
            )
            totals = totals.transpose(1, 2, 0)
        masses = totals / (FULL**2 * prod(WINDOW))
        ranked = np.sort(masses.reshape(len(masses), -1))[:, -self.most :]
        # However faint the motion at some time is, its best window stays.
        least = np.clip(self.least_mass, ranked[:, 0], ranked[:, -1])
        chosen = (masses >= least[:, None, None]) & (masses > 0)
        return Windows(cells, first, np.argwhere(chosen), masses[chosen].astype(np.float32))


def mirror_cells(cells: np.ndarray) -> np.ndarray:
    """Of [..., x, channel]."""
    return cells[..., ::-1, :].take(MIRRORED[: cells.shape[-1]], axis=-1)


@lru_cache(maxsize=32)
def _averaging(length: int, zoom: float) -> np.ndarray:
    """[new, old]: the share of each larger cell that each old one covers."""
    count = max(2, round(length / zoom))
    covered = np.linspace(0, length, count + 1)[:, None] - np.arange(length)
    return (np.diff(covered.clip(0, 1), axis=0) * count / length).astype(np.float32)
