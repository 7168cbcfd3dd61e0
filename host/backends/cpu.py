"""The tuned path, as a backend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from eded.golden import Result, classify
from eded.host.cpu.matching import Matcher
from eded.host.cpu.pipeline import clip_matches, code_runs, step_matches, step_runs
from eded.host.model import Model


class CpuBackend:
    parallel = True

    def __init__(self, model: Model) -> None:
        self._model = model
        self._matcher = Matcher(model.parameters.prototypes)

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        return self.finish(step_runs(frames, self._model.config))

    def step_matches(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        config = self._model.config
        return step_matches(step_runs(frames, config, 1), config.min_patch_bits, self._matcher)

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return chain.from_iterable(code_runs(frames, self._model.config))

    def finish(self, runs: Iterable[np.ndarray]) -> Result:
        """As `run`, from the max filter's output."""
        matches = clip_matches(runs, self._model.config.min_patch_bits, self._matcher)
        return classify(matches, self._model.parameters)


@contextmanager
def connect(model: Model) -> Iterator[CpuBackend]:
    yield CpuBackend(model)
