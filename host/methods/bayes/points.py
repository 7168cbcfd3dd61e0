"""From frames to the points that the CRF keeps, a few frames at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, repeat, tee

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.host.cpu.pipeline import code_runs
from eded.host.cpu.scaling import scaled
from eded.host.features.coherence import Coherence
from eded.host.features.gate import is_coherent
from eded.host.features.interest.extractor import TICK, around
from eded.host.live.frames import Timed
from eded.host.methods.bayes import crf
from eded.host.methods.bayes.model import BayesModel

BEAT = c.MIN_FRAMES - 1  # frames


@dataclass(frozen=True, eq=False)
class Beat:
    """The points of `BEAT` frames."""

    number: int
    start: float
    end: float
    size: tuple[int, int]  # the source's width and height
    times: np.ndarray
    cuboids: np.ndarray
    descriptors: np.ndarray
    chances: np.ndarray  # from the selector

    def only(self, chosen: np.ndarray) -> "Beat":
        arrays = ("times", "cuboids", "descriptors", "chances")
        return replace(self, **{name: getattr(self, name)[chosen] for name in arrays})


def beats(frames: Iterable[Timed], model: BayesModel, period: float) -> Iterator[Beat]:
    """Every beat. One whose motion keeps its direction no more than noise does has no points."""
    waiting: deque[tuple[float, tuple[int, int]]] = deque()

    def working() -> Iterator[np.ndarray]:
        for seconds, frame in frames:
            waiting.append((seconds, (frame.shape[1], frame.shape[0])))
            yield model.recipe.working(frame)

    for_points, for_codes = tee(working())
    config, coherence = Config(), Coherence()
    codes = code_runs(scaled(for_codes, config), config, BEAT // c.FRAMES_PER_STEP)
    moving = chain((is_coherent(coherence, run) for run in codes), repeat(False))
    for number, run in enumerate(model.recipe.of_frames(for_points, BEAT // TICK)):
        real = slice(None if next(moving) else 0)
        own = [waiting.popleft() for _ in range(min(BEAT, len(waiting)))]
        end = waiting[0][0] if waiting else own[-1][0] + period
        times, cuboids, descriptors = (run[n][real] for n in ("times", "cuboids", "descriptors"))
        chances = model.selector.chances(descriptors)
        yield Beat(number, own[0][0], end, own[0][1], times, cuboids, descriptors, chances)


def smoothed(stream: Iterable[Beat]) -> Iterator[Beat]:
    """Each beat with the points that a CRF over it and its neighbours takes for an action."""
    for window in around(stream, 2, 1):
        now, distinct = window[2], list(dict.fromkeys(window))
        if not len(now.times):
            yield now
            continue
        cuboids, times, chances = (
            np.concatenate([getattr(beat, name) for beat in distinct])
            for name in ("cuboids", "times", "chances")
        )
        beliefs = crf.marginals(chances, crf.couplings(cuboids, times))
        yield now.only(beliefs[times // BEAT == now.number] > 0.5)
