"""The tuned path, as a backend."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

import numpy as np

from eded.golden import Result
from eded.host.cpu.classifier import Follower, classify
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import code_runs, step_matches
from eded.host.cpu.video import VideoMatcher
from eded.host.model import Model


class CpuBackend:
    parallel = True

    def __init__(self, model: Model) -> None:
        self._model = model
        self._matcher = Matcher(model.parameters.prototypes)
        self._thread = threading.local()  # setting up for a clip takes as long as ten frames do

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        if not hasattr(self._thread, "video"):
            self._thread.video = VideoMatcher(self._model.config, self._matcher)
        return classify(self._thread.video.runs(frames), self._model.parameters)

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        follower = Follower(self._model.parameters)
        for matches in VideoMatcher(self._model.config, self._matcher, 1).runs(frames):
            yield from filter(None, follower.steps(matches.copy()))
        yield follower.end()

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return chain.from_iterable(code_runs(frames, self._model.config))

    def finish(self, runs: Iterable[np.ndarray]) -> Result:
        """As `run`, from the max filter's output."""
        matches = step_matches(runs, self._model.config.min_patch_bits, self._matcher)
        return classify(matches, self._model.parameters)


def connect(model: Model) -> nullcontext[CpuBackend]:
    return nullcontext(CpuBackend(model))
