"""Frame rates of the recogniser and of OpenCV's optical flow, on one core, from memory."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eded.host.backends.cpu import CpuBackend
from eded.host.model import Model
from eded.host.runtime.progress import track
from eded.host.speed.inputs import in_memory
from eded.host.speed.peers import dis, farneback, one_opencv_thread
from eded.host.video import Clip

_FARNEBACK_PIXELS = 1 << 21  # it is too slow to run on everything
_ROUNDS = 3


@dataclass(frozen=True)
class Rates:
    """Frames a second, not counting each clip's first frame, which has no flow."""

    recogniser: float
    dis: float
    farneback: float


@dataclass(frozen=True)
class Speeds:
    clips: int
    frames: int
    source: Rates  # on frames as they were decoded, which the recogniser must scale
    working: Rates  # on frames that are already scaled


def measure(model: Model, clips: Sequence[Clip], *, progress: bool = False) -> Speeds:
    """Time the contenders in turn, several times over, and keep each one's best CPU time."""
    source = in_memory(clips, model.rate, progress=progress)
    working = [np.array(list(model.frames(clip))) for clip in source]
    backend = CpuBackend(model)
    contenders = [
        (lambda clip: backend.run(model.frames(clip)), source),
        (dis, source),
        (farneback, _sample(source)),
        (backend.run, working),
        (dis, working),
        (farneback, _sample(working)),
    ]
    best = [0.0] * len(contenders)
    turns = list(enumerate(contenders)) * _ROUNDS
    with one_opencv_thread():
        for place, (work, material) in track(turns, "Timing", len(turns), show=progress):
            best[place] = max(best[place], _rate(work, material))
    return Speeds(len(source), sum(map(len, source)), Rates(*best[:3]), Rates(*best[3:]))


def _sample(clips: list[np.ndarray]) -> list[np.ndarray]:
    pairs, pixels = [], 0
    for clip in clips:
        pairs.append(clip[:2])
        if (pixels := pixels + clip[0].size) > _FARNEBACK_PIXELS:
            break
    return pairs


def _rate(work: Callable[[np.ndarray], object], clips: list[np.ndarray]) -> float:
    start, frames = time.thread_time(), 0
    while (seconds := time.thread_time() - start) < 0.05:  # some systems' clocks are coarse
        for clip in clips:
            work(clip)
            frames += len(clip) - 1
    return frames / seconds
