"""Detection with the default method, on any backend."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee

import numpy as np

from eded.golden import Result
from eded.golden import config as c
from eded.host.backends import DEFAULT_BACKEND, Backend, open_backend
from eded.host.backends.cpu import CpuBackend
from eded.host.cpu.classifier import Follower
from eded.host.detection.events import Event
from eded.host.methods.default.extents import Extents
from eded.host.methods.default.steps import Observer
from eded.host.model import Model
from eded.host.video import Clip, Timed, timed_frames
from eded.host.video.frames import checked_frames

_RUN_FRAMES = 32
_RUN_PIXELS = 1 << 21


def detect(model: Model, video: Clip, backend: str = DEFAULT_BACKEND) -> Iterator[Event]:
    """Stream a video's events, each soon after it ends."""
    with open_backend(backend, model) as runner:
        events = _events(timed_frames(video, model.rate, blank=True), model, runner, _RUN_FRAMES)
        yield from (event for event in events if not event.ongoing)


def watch(
    model: Model, connections: Iterable[Iterable[Timed]], backend: str = DEFAULT_BACKEND
) -> Iterator[Event]:
    """As `detect`, for live frames. An event also comes, as `ongoing`, the moment it is found."""
    with open_backend(backend, model) as runner:
        for frames in map(checked_frames, connections):
            yield from _events(frames, model, runner, 1)


class Detector:
    """Finds the events in one unbroken run of frames, on the CPU path unless given `results`."""

    def __init__(self, model: Model, first: np.ndarray) -> None:
        self._observer = Observer(model, first)
        self._extents = Extents(model, (0, 0, first.shape[1], first.shape[0]))
        self._follower, self._hop = Follower(model.parameters), model.parameters.rule.hop
        self._steps = 0
        self.scale = self._observer.scale
        self.results: Iterator[Result] | None = None  # a device's, for the same frames

    def see(self, frames: Sequence[Timed]) -> Iterator[Event]:
        working = self.scale.each([frame for _, frame in frames])
        for step in self._observer.see([(t, w) for (t, _), w in zip(frames, working, strict=True)]):
            self._steps += 1
            if self.results is None:
                (result,) = self._follower.steps(step.matches[None])
            else:
                result = None if self._steps % self._hop else next(self.results)
            yield from self._extents.step(step, result)

    def end(self) -> Iterator[Event]:
        (result,) = self.results or [self._follower.end()]
        return self._extents.end(result)


def _events(frames: Iterable[Timed], model: Model, backend: Backend, run: int) -> Iterator[Event]:
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    detector, frames = Detector(model, first[1]), chain([first], frames)
    if not isinstance(backend, CpuBackend):
        frames, copy = tee(frames)
        detector.results = backend.follow(detector.scale(frame) for _, frame in copy)
    run = min(run, max(c.FRAMES_PER_STEP, _RUN_PIXELS // first[1].size))
    while some := list(islice(frames, run)):
        yield from detector.see(some)
    yield from detector.end()
