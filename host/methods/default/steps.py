"""A video as steps: when each was, what it matched, and what is needed to draw its box."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from eded.golden import config as c
from eded.host.cpu.matching import Matcher
from eded.host.cpu.motion import MotionCoder
from eded.host.cpu.patches import max_filter
from eded.host.cpu.pipeline import Patches
from eded.host.methods.default.locating import Locate, Locator
from eded.host.model import Model
from eded.host.video import Timed

_MIDDLE = c.MIN_FRAMES // 2  # of the frames that a patch covers


class Step(NamedTuple):
    """The seven frames of a patch. `start` and `end` lie in their middle, and `now` at the last.

    codes: the cell codes of its middle two frames.
    locate: gives the step's box from each prototype's vote. It is None if nothing moved.
    """

    start: float
    end: float
    now: float
    matches: np.ndarray
    codes: np.ndarray
    locate: Locate | None


class StepReader:
    """Turns one video's frames into steps, however few are given at a time."""

    def __init__(self, model: Model, size: tuple[int, int]) -> None:
        """`size` is the source's width and height."""
        self._config, self._size = model.config, size
        shape = model.config.fit_frame(*size)[::-1]
        self._coder = MotionCoder(shape, model.config)
        self._matcher = Matcher(model.parameters.prototypes)
        self._locator: Locator | None = None  # until the first step
        self._held: list[Timed] = []  # from the next patch's first frame on
        self._codes = np.empty((0, *map(c.cells, shape)), np.uint16)  # of all those but the first

    def read(self, working: Sequence[Timed]) -> list[Step]:
        """The steps that these frames complete."""
        self._held += working
        if len(self._held) < c.MIN_FRAMES:
            return []
        times, frames = zip(*self._held, strict=True)
        codes = np.concatenate([self._codes, self._coder.codes(frames[len(self._codes) :])])
        run = Patches.of(max_filter(codes), self._config.min_patch_bits)
        starts, places = run.starts(), run.chosen % run.bits[0].size
        matches, winners = self._matcher.by_step(run.cut(), starts)
        # Where video was lost the frames are black, and their edges are no part of an action.
        shown = [frame.item(0) or frame.any() for frame in frames]
        steps = []
        for number, moving in enumerate(matches.max(axis=1).tolist()):
            first = number * c.FRAMES_PER_STEP
            start = times[first + _MIDDLE] if self._locator else times[0]
            self._locator = self._locator or Locator(frames[0], self._size)
            figure, locate = self._locator.see(frames[first + _MIDDLE]), None
            middle = codes[first + c.FRAMES_PER_STEP : first + 2 * c.FRAMES_PER_STEP]
            if moving and all(shown[first : first + c.MIN_FRAMES]):
                patches = places[starts[number] : starts[number + 1]]
                locate = partial(self._locator.box, middle, figure.copy(), patches, winners[number])
            end, now = times[first + _MIDDLE + 1], times[first + c.MIN_FRAMES - 1]
            steps.append(Step(start, end, now, matches[number], middle, locate))
        done = len(steps) * c.FRAMES_PER_STEP
        self._held, self._codes = self._held[done:], codes[done:]
        return steps
