"""The specification itself, as a backend."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext

import numpy as np

from eded.golden import Result, detect, recognise
from eded.golden.pipeline import describe
from eded.host.model import Model


class GoldenBackend:
    parallel = True

    def __init__(self, model: Model) -> None:
        self._model = model

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        return recognise(frames, self._model.config, self._model.parameters)

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        return detect(frames, self._model.config, self._model.parameters)

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        stages = describe(frames, self._model.config)
        return (output for stage, output in stages if stage == "codes")


def connect(model: Model) -> nullcontext[GoldenBackend]:
    return nullcontext(GoldenBackend(model))
