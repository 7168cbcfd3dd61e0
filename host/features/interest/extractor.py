"""From a clip to its interest points."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

from eded.golden.config import FRAMES_PER_STEP, check_range
from eded.host.features import Run, joined
from eded.host.features.interest import corners as c
from eded.host.features.interest.descriptors import DIMENSIONS, GRID, describe, sums_of_change
from eded.host.features.trajectories.frame_pairs import flow_finder
from eded.host.features.trajectories.histograms import CELL, running_sums
from eded.host.features.working import halved, in_cells
from eded.host.runtime.streams import around, batched
from eded.host.video import Clip, enough_frames

_STEP = FRAMES_PER_STEP  # from one search for points to the next
DURATION = 4 * _STEP  # frames in a cuboid

_CELLS = np.rint(1.5 * np.array(c.ZOOMS))  # the side of a cuboid's cell at each level, in CELLs
_MOST_POINTS = 40  # in one step
_RUN_STEPS = 48
_FLOW_WEIGHT = 0.5  # a thin limb's flow is less sure than the outline of what it changes


@dataclass(frozen=True)
class InterestPoints:
    """There is always a run, and each holds:

    times: int32 [n], each point's frame
    cuboids: float32 [n, x y width height] about each, as shares of the picture's width and height
    descriptors: uint8 [n, dimension]
    """

    pixels: int = 180 * 144  # in a working frame
    sees_backdrop: bool = False  # whether the picture is described, rather than its change

    def __post_init__(self) -> None:
        check_range("pixels", self.pixels, 64 * 64, 640 * 480)

    def extract(self, clip: Clip, rate: Fraction, steps: int = _RUN_STEPS) -> Iterator[Run]:
        """A run for every so many `steps`. It reads four frames ahead."""
        find = flow_finder("farneback")
        frames = (in_cells(frame, self.pixels, CELL) for frame in enough_frames(clip, rate))
        windows = around(((frame, c.levels(frame)) for frame in frames), _STEP, _STEP)
        steps_apart = islice(windows, 0, None, _STEP)
        fours = around((_Step(five, find, self.sees_backdrop) for five in steps_apart), 2, 1)
        flow_weight = 1 if self.sees_backdrop else _FLOW_WEIGHT
        found = (_points(_STEP * n, four, flow_weight) for n, four in enumerate(fours))
        return map(joined, batched(found, steps))


class _Step:
    """The middle one of five frames. Its flow is found only if a point needs it."""

    def __init__(
        self,
        five: Sequence[tuple[np.ndarray, list[np.ndarray]]],
        find: Callable[[np.ndarray, np.ndarray], np.ndarray],
        sees_backdrop: bool,
    ) -> None:
        self.frames, levels = zip(*five, strict=True)
        self._find, self._sees_backdrop, self._sums = find, sees_backdrop, np.empty(0)
        self.structures = [c.structure(level) for level in zip(*levels, strict=True)]

    def sums(self) -> np.ndarray:
        """The running sums of the step that starts here."""
        if not self._sums.size:
            first, middle, last = self.frames[_STEP:]
            flow = self._find(halved(first), halved(last)) / _STEP
            if self._sees_backdrop:
                self._sums = running_sums(middle, flow)
            else:
                self._sums = sums_of_change(first, last, flow)
        return self._sums


def _points(time: int, four: Sequence[_Step], flow_weight: float) -> Run:
    found = [c.corners(*level) for level in zip(*(m.structures for m in four[1:]), strict=True)]
    cells, every = np.repeat(_CELLS, list(map(len, found))), np.concatenate(found)
    kept = np.argsort(-every[:, 2], kind="stable")[:_MOST_POINTS]
    places, cells = every[kept, :2], cells[kept]
    descriptors, sides = np.empty((0, DIMENSIONS), np.uint8), np.empty((0, 2))
    if len(kept):
        places = c.onto_mover(places, four[2].frames)
        sums = [step.sums() for step in four]
        descriptors = describe(sums, places, cells, flow_weight)
        sides = GRID * cells[:, None] / (np.array(sums[0].shape[1::-1]) - 1)
    return {
        "times": np.full(len(kept), time, np.int32),
        "cuboids": np.hstack([places - sides / 2, sides]).astype(np.float32),
        "descriptors": descriptors,
    }
