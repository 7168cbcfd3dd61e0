"""Events from any classifier of clips: it labels overlapping windows of each stretch of motion."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from eded.host.cpu.scaling import scaler
from eded.host.detection.builder import Detection, EventBuilder, bursts
from eded.host.detection.events import Event
from eded.host.features.gate import LARGEST_VIEW, SLICE, Slice, slices
from eded.host.model.packed import PackedModel
from eded.host.video import Timed

Classify = Callable[[np.ndarray], np.ndarray | None]  # frames to each class's probability

_PAUSE = 2  # idle slices that end a stretch
_FEWEST = 2  # slices of motion that are worth labelling


def window_events(
    frames: Iterable[Timed], classify: Classify, model: PackedModel, live: bool
) -> Iterator[Event]:
    length, pause = max(_FEWEST, round(model.window / SLICE)), _PAUSE * SLICE / model.rate
    for stretch in _stretches(frames, model.rate):
        builder = EventBuilder[np.ndarray](model.classes, pause, live)
        found = _labelled(map(_shrunk, stretch), classify, length)
        yield from builder.events((each.end, [each]) for each in found)


def moving_span(frames: Iterable[Timed], rate: Fraction) -> tuple[float, float] | None:
    """From the start of the first stretch that is worth labelling to the end of the last."""
    stretches = map(list, _stretches(frames, rate))
    moving = [part for stretch in stretches if len(stretch) >= _FEWEST for part in stretch]
    return (moving[0].start, moving[-1].end) if moving else None


def _stretches(frames: Iterable[Timed], rate: Fraction) -> Iterator[Iterator[Slice]]:
    return bursts(slices(frames, rate), lambda part: part.box, _PAUSE)


def _shrunk(part: Slice) -> Slice:
    """Large frames are scaled down while they wait."""
    is_large = max(part.size) > LARGEST_VIEW.width
    scale = scaler(part.size, LARGEST_VIEW.fit_frame(*part.size) if is_large else part.size)
    return replace(part, frames=list(map(scale, part.frames)))


def _labelled(stretch: Iterable[Slice], classify: Classify, length: int) -> Iterator[Detection]:
    """The moving slices, each once the last window over it has voted."""
    window: deque[tuple[Slice, list[np.ndarray]]] = deque()
    is_due = False

    def vote() -> None:
        probabilities = classify(np.array([frame for part, _ in window for frame in part.frames]))
        if probabilities is not None:
            for _, votes in window:
                votes.append(probabilities)

    def finished(count: int) -> Iterator[Detection]:
        for part, votes in (window.popleft() for _ in range(count)):
            if part.box and votes:
                yield Detection.in_box(part.start, part.end, np.sum(votes, axis=0), part.box)

    for part in stretch:
        window.append((part, []))
        if not (is_due := len(window) < length):
            vote()
            yield from finished(length // 2)
    if is_due and len(window) >= _FEWEST:
        vote()
    yield from finished(len(window))
