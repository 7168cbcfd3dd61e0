"""Running a model on a backend. Unlike the estimator, this needs no scikit-learn."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from eded.errors import EdedError
from eded.golden import Result
from eded.host.backends import DEFAULT_BACKEND, Backend, open_backend
from eded.host.detection.events import Event
from eded.host.methods.default.noise import run_checked
from eded.host.model import Model
from eded.host.model.envelope import Prediction
from eded.host.runtime.batch import Spread, Workers
from eded.host.runtime.threads import in_threads
from eded.host.video import Clip, Timed


@dataclass
class Runner:
    """A model of the default method, and where to run it."""

    model: Model
    backend: str = DEFAULT_BACKEND
    jobs: int | None = None
    verbose: bool = False
    spread: Spread = in_threads

    from_stills = False

    @property
    def frame_rate(self) -> Fraction:
        return self.model.rate

    def label_each(self, clips: Sequence[Clip]) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's label and scores, or its fault, in order."""
        with open_backend(self.backend, self.model) as backend:
            workers = Workers(self.jobs if backend.parallel else 1, self.verbose, self.spread)
            yield from workers.attempt(partial(self._label, backend), clips, "Recognising")

    def detect(self, video: Clip) -> Iterator[Event]:
        from eded.host.methods.default.detector import detect  # `predict` needs fewer kernels

        return detect(self.model, video, self.backend)

    def watch(self, connections: Iterable[Iterable[Timed]]) -> Iterator[Event]:
        from eded.host.methods.default.detector import watch

        return watch(self.model, connections, self.backend)

    def _label(self, backend: Backend, clip: Clip) -> Prediction:
        return prediction(self.model, *run_checked(self.model, backend, clip))


def prediction(model: Model, result: Result, moved: bool) -> Prediction:
    """A model that never learned to reject noise labels only a clip that `moved`."""
    label = model.label(result) if moved or model.rejects_noise else model.none_label
    unknown = model.rejects_noise and result.label is None and bool(result.matches.any())
    return model.prediction(label, result.scores, unknown)
