"""Detection with the default method, on any backend."""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle, tee

import numpy as np

from eded.golden import Config, Result
from eded.host.backends import DEFAULT_BACKEND, Backend, open_backend
from eded.host.backends.cpu import CpuBackend
from eded.host.cpu.classifier import Follower
from eded.host.cpu.scaling import scaler
from eded.host.detection.events import Event
from eded.host.methods.default.extents import Extents
from eded.host.methods.default.steps import StepReader
from eded.host.model import Model
from eded.host.video import Clip, Timed, timed_frames
from eded.host.video.frames import checked_frames


def detect(model: Model, video: Clip, backend: str = DEFAULT_BACKEND) -> Iterator[Event]:
    """Stream a video's events, each soon after it ends."""
    with open_backend(backend, model) as runner:
        events = _events(timed_frames(video, model.rate, blank=True), model, runner)
        yield from (event for event in events if not event.ongoing)


def watch(
    model: Model, connections: Iterable[Iterable[Timed]], backend: str = DEFAULT_BACKEND
) -> Iterator[Event]:
    """As `detect`, for live frames. An event also comes, as `ongoing`, the moment it is found."""
    with open_backend(backend, model) as runner:
        for frames in map(checked_frames, connections):
            yield from _events(frames, model, runner)


class Detector:
    """Finds the events in one unbroken run of frames, whose source has a (width, height) of `size`.

    `results` are a device's, for the same frames. Without them the CPU path decides.
    `ends` is as for `Extents`.
    """

    def __init__(
        self,
        model: Model,
        size: tuple[int, int],
        results: Iterator[Result] | None = None,
        *,
        ends: bool = True,
    ) -> None:
        self._reader, self._extents = StepReader(model, size), Extents(model, (0, 0, *size), ends)
        parameters = model.parameters
        self._follower = _Relay(results, parameters.rule.hop) if results else Follower(parameters)

    def see(self, seconds: float, working: np.ndarray) -> Iterable[Event]:
        """Take the next frame, at the working size. Read its events before giving another."""
        if (step := self._reader.read(seconds, working)) is None:
            return ()
        return self._extents.step(step, self._follower.step(step.matches))

    def end(self) -> Iterator[Event]:
        return self._extents.end(self._follower.end())


class _Relay:
    """Stands in for a `Follower`, with the results that a device gives."""

    def __init__(self, results: Iterator[Result], hop: int) -> None:
        self._results, self._ends_hop = results, cycle([False] * (hop - 1) + [True])

    def step(self, matches: np.ndarray) -> Result | None:
        return next(self._results) if next(self._ends_hop) else None

    def end(self) -> Result:
        (result,) = self._results
        return result


def _events(frames: Iterable[Timed], model: Model, backend: Backend) -> Iterator[Event]:
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    size, results = (first[1].shape[1], first[1].shape[0]), None
    working = _at_working_size(chain([first], frames), size, model.config)
    if not isinstance(backend, CpuBackend):
        working, copy = tee((seconds, frame.copy()) for seconds, frame in working)
        results = backend.follow(frame for _, frame in copy)
    detector = Detector(model, size, results)
    for seconds, frame in working:
        yield from detector.see(seconds, frame)
    yield from detector.end()


def _at_working_size(
    frames: Iterator[Timed], size: tuple[int, int], config: Config
) -> Iterator[Timed]:
    """Each frame may be overwritten by the next."""
    if (target := config.fit_frame(*size)) == size:
        yield from frames
        return
    scale = scaler(size, target).into(working := np.empty(target[::-1], np.uint8))
    for seconds, frame in frames:
        scale(frame)
        yield seconds, working
