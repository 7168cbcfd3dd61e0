"""From frames to matches, as in pipeline.py, but in arrays that stay in place.

Making arrays and checking a kernel's arguments would take a third of a short clip's time, and most
of a single frame's.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.matching import Matcher
from eded.host.cpu.motion import MotionCoder
from eded.host.cpu.patches import choosing, cutting, places_in, pooling
from eded.host.cpu.pictures import with_whole_rows
from eded.host.cpu.pipeline import LONG_RUN_STEPS
from eded.host.jit.native import handles

_CARRIED = c.PATCH_STEPS - 1  # steps that a run leaves for the next one's patches


class RunMatcher:
    """Matches a video of one `shape` in runs of up to `run_steps`. It serves one thread.

    Give `coder` a run's frames, and call `match`. Each array then describes that run.
    """

    def __init__(
        self, shape: tuple[int, ...], config: Config, matcher: Matcher, run_steps: int
    ) -> None:
        self.shape, self._min_bits, self._matcher = shape, config.min_patch_bits, matcher
        self._motion = MotionCoder(shape, config)
        self.codes = np.zeros((run_steps * c.FRAMES_PER_STEP, *map(c.cells, shape)), np.uint16)
        self.coder = self._motion.into(self.codes)
        self._steps = np.zeros((_CARRIED + run_steps, *map(c.positions, shape)), np.uint16)
        self._bits = np.empty(places_in(self._steps), np.uint16)
        self._patches = np.empty((self._bits.size, *PATCH_SHAPE), np.uint16)
        self.chosen = np.empty(self._bits.size + 1, np.intp)
        self.starts = np.zeros(run_steps + 1, np.intp)
        self.matches, self.winners = np.empty((2, run_steps, matcher.count), np.int32)
        self._carried = 0
        self._calls: dict[tuple[int, int], list[Callable[[], object]]] = {}

    def restart(self) -> None:
        """The next frame is the first of another video."""
        self._motion.restart()
        self._carried = 0

    def match(self, steps: int) -> int:
        """How many of the run's `steps` have patches: all but a video's first two."""
        key = self._carried, steps
        for call in self._calls.get(key) or self._calls.setdefault(key, self._prepared(*key)):
            call()
        self._carried = min(held := self._carried + steps, _CARRIED)
        return held - self._carried

    def _prepared(self, carried: int, new: int) -> list[Callable[[], object]]:
        steps = self._steps[: carried + new]
        calls: list[Callable[[], object]] = [pooling(self.codes, steps[carried:])]
        if (count := len(steps) - _CARRIED) > 0:
            starts, results = self.starts[: count + 1], (self.matches, self.winners)
            calls += [
                choosing(steps, self._min_bits, self._bits[:count], self.chosen, starts),
                cutting(steps, self.chosen, starts[count:], self._patches),
                self._matcher.ready(self._patches, starts, *(each[:count] for each in results)),
                partial(steps[:_CARRIED].__setitem__, ..., steps[count:]),
            ]
        return calls


class VideoMatcher:
    """Matches one video after another. It serves one thread."""

    def __init__(self, config: Config, matcher: Matcher, run_steps: int = LONG_RUN_STEPS) -> None:
        self._settings = config, matcher, run_steps
        self._run_frames = run_steps * c.FRAMES_PER_STEP
        self._run: RunMatcher | None = None

    def runs(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Each prototype's best match in each step. A run is overwritten by the next."""
        frames, extra = iter(frames), 1  # a video's first frame is in no step
        while some := with_whole_rows(list(islice(frames, self._run_frames + extra))):
            if extra:
                run = self._started(some[0].shape)
            run.coder(handles(some, run.shape))
            yield run.matches[: run.match((len(some) - extra) // c.FRAMES_PER_STEP)]
            extra = 0

    def _started(self, shape: tuple[int, ...]) -> RunMatcher:
        if self._run is None or self._run.shape != shape:
            self._run = RunMatcher(shape, *self._settings)
        self._run.restart()
        return self._run
