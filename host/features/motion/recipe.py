"""From a clip to its steps, and those of its altered copies, in one decoding."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

from eded.golden.config import Config
from eded.host.cache import Run
from eded.host.cpu.pipeline import step_runs
from eded.host.cpu.scaling import scaled
from eded.host.features.motion.alterations import BLOCK, Alteration
from eded.host.frames import enough_frames
from eded.host.stillness import MotionCheck
from eded.host.video import Clip


@dataclass(frozen=True)
class Steps:
    """One run: the max filter's output, whether it holds more than noise, and that of each copy."""

    config: Config
    alterations: tuple[Alteration, ...] = ()

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        check = MotionCheck(self.config)
        copies: list[list[np.ndarray]] = [[] for _ in self.alterations]

        def passing() -> Iterator[np.ndarray]:
            frames = enough_frames(clip, rate, blank=True)
            block: list[np.ndarray] = []
            while new := list(islice(frames, BLOCK + 2 - len(block))):
                block += new
                yield from new
                for own, alteration in zip(copies, self.alterations, strict=True):
                    own += alteration.steps(block, self.config)
                block = block[BLOCK:]

        frames = passing() if self.alterations else enough_frames(clip, rate, blank=True)
        working = check.through(scaled(frames, self.config, ahead=True))
        steps = np.concatenate(list(step_runs(working, self.config)))
        altered = {f"copy{number}": np.concatenate(own) for number, own in enumerate(copies)}
        yield {"steps": steps, "moved": np.array(check.moved), **altered}
