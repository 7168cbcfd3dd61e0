"""A video as steps: when each was, what it matched, and what is needed to draw its box."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eded.golden import config as c
from eded.host.cpu.matching import Matcher
from eded.host.cpu.motion import MotionCoder
from eded.host.cpu.patches import max_filter
from eded.host.cpu.pipeline import Patches
from eded.host.cpu.scaling import scaler
from eded.host.methods.default.locating import Locate, Locator
from eded.host.model import Model
from eded.host.video import Timed

_MIDDLE = c.MIN_FRAMES // 2  # of the frames that a patch covers


@dataclass(frozen=True, eq=False, slots=True)
class Step:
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


class Observer:
    """Turns one video's frames into steps, however few are given at a time."""

    def __init__(self, model: Model, first: np.ndarray) -> None:
        self._config, size = model.config, (first.shape[1], first.shape[0])
        self.scale = scaler(size, model.config.fit_frame(*size))
        working = self.scale(first)
        self._coder, self._locator = (
            MotionCoder(working.shape, model.config),
            Locator(working, size),
        )
        self._matcher = Matcher(model.parameters.prototypes)
        self._seen: deque[Timed] = deque()  # from the next patch's first frame on
        self._codes = np.empty((0, *map(c.cells, working.shape)), np.uint16)  # of all but the first
        self._begun = False

    def see(self, frames: Sequence[Timed]) -> list[Step]:
        """The steps that these working frames complete."""
        seen = self._seen
        seen.extend(frames)
        if len(seen) < c.MIN_FRAMES:
            return []
        new = [frame for _, frame in list(seen)[len(self._codes) :]]
        codes = np.concatenate([self._codes, self._coder.codes(new)])
        run = Patches.of(max_filter(codes), self._config.min_patch_bits)
        starts, places = run.starts(), run.chosen % run.bits[0].size
        matches, winners = self._matcher.by_step(run.cut(), starts)
        steps = []
        for number, moving in enumerate(matches.max(axis=1).tolist()):
            figure, locate = self._locator.see(seen[_MIDDLE][1]), None
            middle = codes[(number + 1) * c.FRAMES_PER_STEP :][: c.FRAMES_PER_STEP]
            # Where video was lost the frames are black, and their edges are no part of an action.
            if moving and all(seen[frame][1].any() for frame in range(c.MIN_FRAMES)):
                own = places[starts[number] : starts[number + 1]]
                locate = partial(
                    self._locator.box, middle, figure.copy(), own, winners[number].copy()
                )
            times = _MIDDLE * self._begun, _MIDDLE + 1, c.MIN_FRAMES - 1
            start, end, now = (seen[frame][0] for frame in times)
            steps.append(Step(start, end, now, matches[number], middle, locate))
            self._begun = True
            for _ in range(c.FRAMES_PER_STEP):
                seen.popleft()
        self._codes = codes[len(steps) * c.FRAMES_PER_STEP :]
        return steps
