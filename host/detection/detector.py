"""Detection with the default method, on any backend."""

from collections.abc import Iterable, Iterator

from eded.host.backends import DEFAULT_BACKEND, open_backend
from eded.host.cpu.pipeline import RUN_STEPS
from eded.host.detection.events import Event
from eded.host.detection.segmenter import Segmenter
from eded.host.detection.steps import Timed, observe
from eded.host.frames import timed_frames
from eded.host.live.frames import checked_connections
from eded.host.model import Model
from eded.host.video import Clip


def detect(model: Model, video: Clip, backend: str = DEFAULT_BACKEND) -> Iterator[Event]:
    """Stream a video's events, each soon after it ends."""
    with open_backend(backend, model) as runner:
        steps = observe(timed_frames(video, model.rate, blank=True), model, runner, RUN_STEPS)
        yield from Segmenter(model, early=False).events(steps)


def watch(
    model: Model, connections: Iterable[Iterable[Timed]], backend: str = DEFAULT_BACKEND
) -> Iterator[Event]:
    """As `detect`, for live frames. An event also comes, as `ongoing`, once it is convincing."""
    with open_backend(backend, model) as runner:
        for frames in checked_connections(connections):
            yield from Segmenter(model, early=True).events(observe(frames, model, runner, 1))
