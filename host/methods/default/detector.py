"""Detection with the default method, on any backend."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, tee

import numpy as np

from eded.golden import Config, Result
from eded.golden import config as c
from eded.host.backends import DEFAULT_BACKEND, Backend, open_backend
from eded.host.backends.cpu import CpuBackend
from eded.host.cpu.classifier import Follower
from eded.host.cpu.scaling import scaler
from eded.host.detection.events import Event
from eded.host.methods.default.extents import Extents
from eded.host.methods.default.steps import StepReader
from eded.host.model import Model
from eded.host.runtime.streams import batched
from eded.host.video import Clip, Timed, timed_frames
from eded.host.video.frames import checked_frames

_RUN_FRAMES = 64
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
    """Finds the events in one unbroken run of frames, whose source has a (width, height) of `size`.

    `results` are a device's, for the same frames. Without them the CPU path decides.
    """

    def __init__(
        self, model: Model, size: tuple[int, int], results: Iterator[Result] | None = None
    ) -> None:
        self._reader, self._extents = StepReader(model, size), Extents(model, (0, 0, *size))
        parameters = model.parameters
        self._follower = _Relay(results, parameters.rule.hop) if results else Follower(parameters)

    def see(self, working: Sequence[Timed]) -> Iterator[Event]:
        steps = self._reader.read(working)
        results = self._follower.steps(np.array([step.matches for step in steps]))
        for step, result in zip(steps, results, strict=True):
            yield from self._extents.step(step, result)

    def end(self) -> Iterator[Event]:
        return self._extents.end(self._follower.end())


class _Relay:
    """Stands in for a `Follower`, with the results that a device gives."""

    def __init__(self, results: Iterator[Result], hop: int) -> None:
        self._results, self._ends_hop = results, cycle([False] * (hop - 1) + [True])

    def steps(self, matches: np.ndarray) -> list[Result | None]:
        return [next(self._results) if next(self._ends_hop) else None for _ in matches]

    def end(self) -> Result:
        (result,) = self._results
        return result


def at_working_size(frames: Sequence[Timed], size: tuple[int, int], config: Config) -> list[Timed]:
    pictures = scaler(size, config.fit_frame(*size)).each([frame for _, frame in frames])
    return [(seconds, picture) for (seconds, _), picture in zip(frames, pictures, strict=True)]


def _events(frames: Iterable[Timed], model: Model, backend: Backend, run: int) -> Iterator[Event]:
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    size, results = (first[1].shape[1], first[1].shape[0]), None
    run = min(run, max(c.FRAMES_PER_STEP, _RUN_PIXELS // first[1].size))
    runs = batched(chain([first], frames), run)
    working: Iterator[Timed]
    working = chain.from_iterable(at_working_size(some, size, model.config) for some in runs)
    if not isinstance(backend, CpuBackend):
        working, copy = tee(working)
        results = backend.follow(frame for _, frame in copy)
    detector = Detector(model, size, results)
    for some in batched(working, run):
        yield from detector.see(some)
    yield from detector.end()
