"""The tuned path, as a backend."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

import numpy as np

from eded.golden import Result
from eded.host.cpu.classifier import Follower, classify
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import code_runs, step_matches, step_runs
from eded.host.model import Model


class CpuBackend:
    parallel = True

    def __init__(self, model: Model) -> None:
        self._model = model
        self._matcher = Matcher(model.parameters.prototypes)

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        return self.finish(step_runs(frames, self._model.config))

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        follower = Follower(self._model.parameters)
        for matches in self._matches(step_runs(frames, self._model.config, 1)):
            yield from filter(None, follower.steps(matches))
        yield follower.end()

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return chain.from_iterable(code_runs(frames, self._model.config))

    def finish(self, runs: Iterable[np.ndarray]) -> Result:
        """As `run`, from the max filter's output."""
        return classify(self._matches(runs), self._model.parameters)

    def _matches(self, runs: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return step_matches(runs, self._model.config.min_patch_bits, self._matcher)


def connect(model: Model) -> nullcontext[CpuBackend]:
    return nullcontext(CpuBackend(model))
