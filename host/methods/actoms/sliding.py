"""The sliding central frame: from a stream of ticks to events, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat, tee
from math import ceil, inf

import numpy as np

from eded.golden.config import FRAMES_PER_STEP, Config
from eded.host.cpu.pipeline import code_runs
from eded.host.cpu.scaling import scaled
from eded.host.detection.events import Box, Event, enclosing, overlap
from eded.host.detection.suppression import suppress
from eded.host.encoding.bags import TICK, bags, shares, ticks
from eded.host.features.coherence import EVENT_COHERENCE, Coherence
from eded.host.methods.actoms.model import ActomModel

_STRIDE = 2  # ticks between central frames
_PAUSE = 1.0  # seconds of stillness after which the future is taken to be still too
_BOX_TAIL = 0.05  # the share of a tick's features that may lie outside each side of its box
_BOX_MARGIN = 0.03  # of the picture's longer side


@dataclass(frozen=True, eq=False, slots=True)
class Moment:
    """A tick, with its times in seconds. It has a box if anything moved."""

    start: float
    end: float
    shares: np.ndarray
    box: Box | None
    coherence: tuple[int, int] = (0, 0)  # as Coherence.measure counts it


class Window:
    """Every candidate of the prior, about a central frame that lies `reach` ticks in."""

    def __init__(self, model: ActomModel) -> None:
        self._model = model
        extents = model.layout.extent(model.candidates)
        self.reach = ceil(abs(extents).max())
        self.extents = extents + self.reach
        self._weights = model.layout.weights(model.candidates + self.reach, 2 * self.reach)

    def joint(self, timeline: np.ndarray) -> np.ndarray:
        """For each candidate, the probability of its class and its spacing together."""
        model, moving = self._model, np.flatnonzero(timeline.any(axis=1))
        span = slice(moving[0], moving[-1] + 1) if len(moving) else slice(0, 1)
        vectors = bags(self._weights[..., span], timeline[span])
        return model.chances * model.svm.probabilities(vectors, model.owners)

    def best_in_clip(self, timeline: np.ndarray) -> np.ndarray:
        """Each class's highest probability at any central frame."""
        padded = np.pad(timeline, [(self.reach, self.reach), (0, 0)])
        views = (padded[at : at + 2 * self.reach] for at in range(0, len(timeline), _STRIDE))
        return np.max([np.bincount(self._model.owners, self.joint(view)) for view in views], axis=0)


def moments(
    model: ActomModel, frames: Iterable[tuple[float, np.ndarray]], *, live: bool
) -> Iterator[Moment]:
    """Stream the ticks of (seconds, frame)."""
    starts: deque[float] = deque()  # of the ticks that the extractor has read ahead
    size, length = np.zeros(2), float(TICK / model.rate)

    def pictures() -> Iterator[np.ndarray]:
        for number, (seconds, frame) in enumerate(frames):
            if number % TICK == 0:
                starts.append(seconds)
                size[:] = frame.shape[::-1]
            yield frame

    for_features, for_coherence = tee(pictures())
    runs = model.extractor.features(model.extractor.condense(for_features, live=live))
    coherences = _coherences(for_coherence)
    for tick in ticks(runs, model.codebook):
        if not starts:  # a live source may end before its first feature
            return
        start, box = starts.popleft(), _box(tick.places * size, size)
        end = min(start + length, starts[0]) if starts else start + length
        yield Moment(start, end, shares(tick.counts, model.quiet), box, next(coherences, (0, 0)))


def _coherences(frames: Iterator[np.ndarray]) -> Iterator[tuple[int, int]]:
    """For each tick. Whatever the features, a codebook alone takes some noise for an action."""
    coherence, config = Coherence(), Config()
    for codes in code_runs(scaled(frames, config), config, TICK // FRAMES_PER_STEP):
        persisting, bits = coherence.measure(codes).sum(axis=0).tolist()
        yield persisting, bits


def events(model: ActomModel, stream: Iterable[Moment]) -> Iterator[Event]:
    """Stream the events in order of time. No two overlap."""
    window, pause = Window(model), ceil(_PAUSE * model.rate / TICK)
    stream = iter(stream)
    for moment in stream:
        if moment.box:
            yield from _slide(model, window, chain([moment], _until_pause(stream, pause)))


def _until_pause(stream: Iterator[Moment], pause: int) -> Iterator[Moment]:
    still = 0
    for moment in stream:
        yield moment
        still = 0 if moment.box else still + 1
        if still == pause:
            return


def _slide(model: ActomModel, window: Window, burst: Iterable[Moment]) -> Iterator[Event]:
    still = Moment(-inf, -inf, np.zeros(len(model.codebook), np.float32), None)
    held = deque(repeat(still, 2 * window.reach), maxlen=2 * window.reach)
    pending: list[Event] = []
    for count, moment in enumerate(chain(burst, repeat(still, window.reach))):
        held.append(moment)
        if count + 1 < window.reach or (count + 1 - window.reach) % _STRIDE:
            continue
        if event := _best_event(model, window, list(held)):
            pending.append(event)
        # No later candidate can start before the window does, so what ended by then is settled.
        if any(event.end <= held[0].start for event in pending):
            settled = [event for event in _survivors(pending) if event.end <= held[0].start]
            yield from settled
            pending = [
                event
                for event in pending
                if event.end > held[0].start and not any(overlap(event, s) for s in settled)
            ]
    yield from _survivors(pending)


def _survivors(candidates: list[Event]) -> Iterator[Event]:
    return suppress(sorted(candidates, key=lambda event: event.start))


def _best_event(model: ActomModel, window: Window, held: list[Moment]) -> Event | None:
    """The likeliest action at the window's central frame, if it is likely enough."""
    joint = window.joint(np.array([moment.shares for moment in held]))
    marginals = np.bincount(model.owners, joint)
    best = int(marginals.argmax())
    if model.none[best] or marginals[best] < model.threshold:
        return None
    own = model.owners == best
    first, last = np.rint(np.average(window.extents[own], axis=0, weights=joint[own])).astype(int)
    moving = [moment for moment in held[first:last] if moment.box]
    persisting, bits = np.sum([moment.coherence for moment in moving] or [(0, 0)], axis=0)
    if not moving or persisting < EVENT_COHERENCE * bits:
        return None
    track = tuple(((m.start + m.end) / 2, m.box) for m in moving if m.box)
    box, score = enclosing([box for _, box in track]), min(1.0, float(marginals[best]))
    return Event(model.classes[best], moving[0].start, moving[-1].end, score, box, track)


def _box(places: np.ndarray, size: np.ndarray) -> Box | None:
    if not len(places):
        return None
    ordered, tail = np.sort(places, axis=0), int(_BOX_TAIL * len(places))
    margin = _BOX_MARGIN * size.max()
    left, top = np.maximum(0, ordered[tail] - margin).astype(int).tolist()
    right, bottom = np.ceil(np.minimum(size, ordered[-1 - tail] + margin)).astype(int).tolist()
    return left, top, right - left, bottom - top
