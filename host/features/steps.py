"""What the default method keeps of a clip."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from eded.golden.config import Config
from eded.host.cache import Run
from eded.host.cpu.pipeline import step_runs
from eded.host.frames import working_frames
from eded.host.stillness import MotionCheck
from eded.host.video import Clip


@dataclass(frozen=True)
class Steps:
    """One run: the max filter's output, and whether it holds more than noise."""

    config: Config

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        check = MotionCheck(self.config)
        frames = check.through(working_frames(clip, self.config, rate))
        steps = np.concatenate(list(step_runs(frames, self.config)))
        yield {"steps": steps, "moved": np.array(check.moved)}
