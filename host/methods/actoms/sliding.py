"""The sliding central frame: from a stream of steps to events, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil, inf
from typing import Any

import numpy as np

from eded.golden.config import FRAMES_PER_STEP
from eded.host.dataset.labels import is_none
from eded.host.detection.builder import Detection, bursts, event_of
from eded.host.detection.events import Event, suppress, temporal_iou
from eded.host.encoding.bags import bags, by_step, shares
from eded.host.features.boxes import Box, to_box
from eded.host.features.gate import Slice, alongside, is_mostly_motion, slices
from eded.host.methods.actoms.model import ActomModel
from eded.host.video import Timed
from eded.host.video.clips import FrameStream

_STRIDE = 2  # steps between central frames
_PAUSE = 1.0  # seconds of stillness after which the future is taken to be still too
_BOX_TAIL = 0.05  # the share of a step's features that may lie outside each side of its box
_BOX_MARGIN = 0.03  # of the picture's longer side


@dataclass(frozen=True, eq=False, slots=True)
class _Step:
    """Its times are in seconds. It has a box if it has any features."""

    start: float
    end: float
    shares: np.ndarray
    box: Box | None = None
    coherence: Any = None  # as the gate measures it


class Window:
    """Every candidate of the prior, about a central frame that lies `reach` steps in."""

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
        return model.priors * model.svm.probabilities(vectors, model.owners)

    def best_in_clip(self, timeline: np.ndarray) -> np.ndarray:
        """Each class's highest probability at any central frame."""
        padded = np.pad(timeline, [(self.reach, self.reach), (0, 0)])
        views = (padded[at : at + 2 * self.reach] for at in range(0, len(timeline), _STRIDE))
        return np.max([np.bincount(self._model.owners, self.joint(view)) for view in views], axis=0)


def sliding_events(model: ActomModel, frames: Iterable[Timed], live: bool) -> Iterator[Event]:
    """In order of time. No two overlap."""

    def describe(pictures: Iterator[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        runs = model.extractor.extract(FrameStream(pictures, live), model.rate)
        return by_step(runs, model.codebook)

    described = alongside(slices(frames, model.rate, FRAMES_PER_STEP), describe)
    steps = (
        _Step(part.start, part.end, shares(counts, model.quiet), _box(places, part), part.coherence)
        for part, (counts, places) in described
    )
    window, pause = Window(model), ceil(_PAUSE * model.rate / FRAMES_PER_STEP)
    still = _Step(-inf, -inf, np.zeros(len(model.codebook), np.float32))
    for burst in bursts(steps, lambda step: step.box, pause):
        padded = chain([still] * window.reach, burst, [still] * (pause + window.reach))
        yield from _slide(model, window, padded)


def _slide(model: ActomModel, window: Window, steps: Iterable[_Step]) -> Iterator[Event]:
    held: deque[_Step] = deque(maxlen=2 * window.reach)
    pending: list[Event] = []
    for count, step in enumerate(steps, 1):
        held.append(step)
        if count < 2 * window.reach or count % _STRIDE:
            continue
        if event := _best_event(model, window, list(held)):
            pending.append(event)
        # No later candidate can start before the window does, so what ended by then is settled.
        if any(event.end <= held[0].start for event in pending):
            settled = [event for event in suppress(pending) if event.end <= held[0].start]
            yield from settled
            later = (event for event in pending if event.end > held[0].start)
            pending = [event for event in later if not any(temporal_iou(event, s) for s in settled)]
    yield from suppress(pending)


def _best_event(model: ActomModel, window: Window, held: list[_Step]) -> Event | None:
    """The likeliest action at the window's central frame, if it is likely enough."""
    joint = window.joint(np.array([step.shares for step in held]))
    marginals = np.bincount(model.owners, joint)
    best = int(marginals.argmax())
    if is_none(model.classes[best]) or marginals[best] < model.threshold:
        return None
    weights = joint * (model.owners == best)
    first, last = np.rint(np.average(window.extents, axis=0, weights=weights)).astype(int)
    found = [
        Detection.in_box(s.start, s.end, s.coherence, s.box) for s in held[first:last] if s.box
    ]
    # Whatever the features, a codebook alone takes some noise for an action.
    if not (found and is_mostly_motion(np.concatenate([each.evidence for each in found]))):
        return None
    return event_of(model.classes[best], min(1.0, float(marginals[best])), found)


def _box(places: np.ndarray, part: Slice) -> Box | None:
    if not len(places):
        return None
    ordered, tail = np.sort(places * part.size, axis=0), int(_BOX_TAIL * len(places))
    margin = _BOX_MARGIN * max(part.size)
    return to_box([*ordered[tail] - margin, *ordered[-1 - tail] + margin], part.size)
