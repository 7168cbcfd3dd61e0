"""From a clip to its interest points."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from eded.golden.config import MAX_SIDE, check_range
from eded.host.features.cache import Run
from eded.host.features.interest import corners as c
from eded.host.features.interest.descriptors import DIMENSIONS, GRID, describe
from eded.host.features.trajectories.flow import flow_finder, halved
from eded.host.features.trajectories.histograms import CELL, running_sums
from eded.host.features.working import resized, working_size
from eded.host.video import Clip
from eded.host.video.frames import enough_frames

T = TypeVar("T")

TICK = 2  # frames from one search for points to the next
DURATION = 4 * TICK  # frames in a cuboid

_CELLS = np.rint(1.5 * np.array(c.ZOOMS))  # the side of a cuboid's cell at each level, in CELLs
_MOST_POINTS = 40  # in one tick
_RUN_TICKS = 48


@dataclass(frozen=True)
class InterestPoints:
    """There is always a run, and each holds:

    times: int32 [n], each point's frame
    cuboids: float32 [n, x y width height] about each, as shares of the picture's width and height
    descriptors: uint8 [n, dimension]
    """

    pixels: int = 180 * 144  # in a working frame

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 64 * 64, 640 * 480)

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        return self.of_frames(map(self.working, enough_frames(clip, rate)), _RUN_TICKS)

    def working(self, frame: np.ndarray) -> np.ndarray:
        size = working_size((frame.shape[1], frame.shape[0]), self.pixels, enlarge=True)
        width, height = (min(side, MAX_SIDE) // CELL * CELL for side in size)
        return resized(frame, (width, height))

    def of_frames(self, working: Iterable[np.ndarray], ticks: int) -> Iterator[Run]:
        """A run for every so many `ticks`. It reads four frames ahead."""
        find = flow_finder("farneback")
        windows = around(((frame, c.levels(frame)) for frame in working), TICK, TICK)
        moments = (_Moment(window, find) for window in islice(windows, 0, None, TICK))
        found = (_points(TICK * n, four) for n, four in enumerate(around(moments, 2, 1)))
        while runs := list(islice(found, ticks)):
            yield {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def centres(cuboids: np.ndarray) -> np.ndarray:
    return cuboids[:, :2] + cuboids[:, 2:] / 2


def around(items: Iterable[T], before: int, after: int) -> Iterator[list[T]]:
    """Each item among its neighbours. The first and last stand in for those beyond them."""
    held: deque[T] = deque(maxlen=before + 1 + after)
    for item in chain(items, (held[-1] for _ in range(after) if held)):
        held.extend([item] * (1 if held else before + 1))
        if len(held) == held.maxlen:
            yield list(held)


class _Moment:
    """The middle one of five frames. Its flow is found only if a point needs it."""

    def __init__(
        self,
        five: Sequence[tuple[np.ndarray, list[np.ndarray]]],
        find: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        self.frames, levels = zip(*five, strict=True)
        self._find, self._sums = find, np.empty(0)
        self.structures = [c.structure(level) for level in zip(*levels, strict=True)]

    def sums(self) -> np.ndarray:
        """The running sums of the tick that starts here."""
        if not self._sums.size:
            first, middle, last = self.frames[TICK:]
            self._sums = running_sums(middle, self._find(halved(first), halved(last)) / TICK)
        return self._sums


def _points(time: int, four: Sequence[_Moment]) -> Run:
    found = [c.corners(*level) for level in zip(*(m.structures for m in four[1:]), strict=True)]
    cells, every = np.repeat(_CELLS, list(map(len, found))), np.concatenate(found)
    kept = np.argsort(-every[:, 2], kind="stable")[:_MOST_POINTS]
    places, cells = every[kept, :2], cells[kept]
    descriptors, sides = np.empty((0, DIMENSIONS), np.uint8), np.empty((0, 2))
    if len(kept):
        places = c.onto_mover(places, four[2].frames)
        sums = [moment.sums() for moment in four]
        descriptors = describe(sums, places, cells)
        sides = GRID * cells[:, None] / (np.array(sums[0].shape[1::-1]) - 1)
    return {
        "times": np.full(len(kept), time, np.int32),
        "cuboids": np.hstack([places - sides / 2, sides]).astype(np.float32),
        "descriptors": descriptors,
    }
