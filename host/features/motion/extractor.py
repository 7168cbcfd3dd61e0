"""From a clip to its steps, and those of its altered copies, in one decoding."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice

import numpy as np

from eded.golden.config import MIN_FRAMES, Config
from eded.host.cpu.pipeline import step_runs
from eded.host.features import Run
from eded.host.features.gate import MotionCheck
from eded.host.features.motion.alterations import Alteration
from eded.host.runtime.blas import one_blas_thread
from eded.host.video import Clip
from eded.host.video.frames import working_frames

_BLOCK = 320  # frames that are held and altered together


@dataclass(frozen=True)
class Steps:
    """One run: the max filter's output, whether it holds more than noise, and that of each copy.

    A long recording has variety of its own, so each block after its first gets a single copy.
    """

    config: Config
    alterations: tuple[Alteration, ...] = ()

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Run]:
        check = MotionCheck(self.config)
        copies: list[np.ndarray] = []

        def copied(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
            for number in count():
                yield from (block := list(islice(frames, _BLOCK)))
                if len(block) < MIN_FRAMES:
                    return
                random = np.random.default_rng(zlib.crc32(block[len(block) // 2].tobytes()))
                one = self.alterations[number % len(self.alterations)]
                for alteration in [one] if number else self.alterations:
                    copies.append(alteration.steps(block, self.config, float(rate), random))

        frames = check.through(working_frames(clip, self.config, rate))
        with one_blas_thread():
            runs = step_runs(copied(frames) if self.alterations else frames, self.config)
            steps = np.concatenate(list(runs))
        altered = {f"copy{number:03}": own for number, own in enumerate(copies)}
        yield {"steps": steps, "moved": np.array(check.moved), **altered}
