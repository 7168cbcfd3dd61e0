"""A video as steps: when each was, what it matched, and what is needed to draw its box."""

from collections import deque
from functools import partial
from typing import NamedTuple

import numpy as np

from eded.golden import config as c
from eded.host.cpu.matching import Matcher
from eded.host.cpu.video import RunMatcher
from eded.host.methods.default.locating import Locate, Locator
from eded.host.model import Model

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
    """Turns one video's frames into steps. It keeps no frame, so their array may be used again."""

    def __init__(self, model: Model, size: tuple[int, int]) -> None:
        """`size` is the source's width and height."""
        self._size, shape = size, model.config.fit_frame(*size)[::-1]
        self._run = run = RunMatcher(shape, model.config, Matcher(model.parameters.prototypes), 1)
        self._code, self._matches = run.coder.of_one_picture(shape), run.matches[0]
        self._winners, self._middle = run.winners[0], run.codes
        self._times: deque[float] = deque(maxlen=c.MIN_FRAMES)
        self._figures: deque[np.ndarray] = deque(maxlen=2)  # at this step's middle, and the next's
        self._frames = self._shown = 0  # in all, and since the last that was lost

    def read(self, seconds: float, working: np.ndarray) -> Step | None:
        """The step that this frame completes, if any."""
        self._code(working)
        self._times.append(seconds)
        number, self._frames = self._frames, self._frames + 1
        # Where video was lost the frames are black, and their edges are no part of an action.
        self._shown = self._shown + 1 if working.item(0) or working.any() else 0
        if not number:
            self._locator = Locator(working, self._size)
        elif number % c.FRAMES_PER_STEP == 0:
            return self._step()
        elif number >= _MIDDLE:
            self._figures.append(self._locator.see(working))
        return None

    def _step(self) -> Step | None:
        run, times, locate = self._run, self._times, None
        middle, self._middle = self._middle, run.codes.copy()
        if not run.match(1):
            return None
        matches = self._matches.copy()
        if self._shown >= c.MIN_FRAMES and np.count_nonzero(matches):
            places = run.chosen[self._winners]
            locate = partial(self._locator.box, middle, self._figures[0], places, matches)
        start = times[_MIDDLE if self._frames > c.MIN_FRAMES else 0]
        return Step(start, times[_MIDDLE + 1], times[-1], matches, middle, locate)
