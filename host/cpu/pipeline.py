"""The stages, joined. Each is a stream of short runs, so memory does not grow with a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.matching import Matcher
from eded.host.cpu.motion import MotionCoder
from eded.host.cpu.patches import cut_patches, max_filter, patch_bits

RUN_STEPS = 16
LONG_RUN_STEPS = 32  # where nothing waits for a run: fewer calls leave more time to other threads


@dataclass(frozen=True, eq=False)
class Patches:
    """The patches of a run of steps that have enough bits set, in the golden model's order."""

    steps: np.ndarray  # uint16 [step, y, x]
    first_step: int  # the number in the clip of steps[0]
    bits: np.ndarray  # of every patch, chosen or not
    chosen: np.ndarray  # flat indices into `bits`

    @classmethod
    def of(cls, steps: np.ndarray, min_bits: int, first_step: int = 0) -> "Patches":
        bits = patch_bits(steps)
        return cls(steps, first_step, bits, np.flatnonzero(bits >= min_bits))

    def cut(self) -> np.ndarray:
        """uint16 [n, y, x, step]"""
        return cut_patches(self.steps, self.chosen)

    def starts(self) -> np.ndarray:
        """Where in `chosen` each step's patches start, and last where they all end."""
        steps, down, across = self.bits.shape
        return np.searchsorted(self.chosen, np.arange(steps + 1) * down * across)

    def places(self) -> np.ndarray:
        """[n, 3]: each patch's first step in the clip, and its y and x in the padded field."""
        step, y, x = np.unravel_index(self.chosen, self.bits.shape)
        return np.column_stack([step + self.first_step, y, x])


def code_runs(
    frames: Iterable[np.ndarray], config: Config, run_steps: int = RUN_STEPS
) -> Iterator[np.ndarray]:
    """Cell codes [frame, y, x], for each frame but the first."""
    frames = iter(frames)
    if not (run := list(islice(frames, 1))):
        return
    coder = MotionCoder(run[0].shape, config)
    while more := list(islice(frames, run_steps * c.FRAMES_PER_STEP)):
        run = [run[-1], *more]
        yield coder.codes(run)


def step_runs(
    frames: Iterable[np.ndarray], config: Config, run_steps: int = LONG_RUN_STEPS
) -> Iterator[np.ndarray]:
    """The max filter's output [step, y, x]."""
    return map(max_filter, code_runs(frames, config, run_steps))


def patch_runs(runs: Iterable[np.ndarray], min_bits: int) -> Iterator[Patches]:
    """The patches in runs of steps, including those that span two runs."""
    carried, first_step = None, 0
    for run in runs:
        steps = run if carried is None else np.concatenate([carried, run])
        yield (patches := Patches.of(steps, min_bits, first_step))
        carried, first_step = steps[len(patches.bits) :], first_step + len(patches.bits)


def clip_matches(runs: Iterable[np.ndarray], min_bits: int, matcher: Matcher) -> np.ndarray:
    """Each prototype's best match anywhere in runs of steps."""
    return matcher.best_in_all(patches.cut() for patches in patch_runs(runs, min_bits))


def step_matches(
    runs: Iterable[np.ndarray], min_bits: int, matcher: Matcher
) -> Iterator[np.ndarray]:
    """Runs [step, prototype] of each prototype's best match within each step."""
    return (matcher.by_step(run.cut(), run.starts())[0] for run in patch_runs(runs, min_bits))
