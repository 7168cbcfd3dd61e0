"""Events in video of any length: each shot that moves is labelled, and like neighbours join."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from eded.host.dataset.labels import Label, is_none
from eded.host.detection.events import Box, Event, Track, enclosing
from eded.host.detection.windows import moving_span
from eded.host.features.pairs.extractor import Pairs
from eded.host.features.people.shots import Shot
from eded.host.methods.interaction.model import InteractionModel, cue_vectors
from eded.host.methods.interaction.views import View

_PAUSE = 0.8  # seconds between two parts of one event
_LONGEST = 40  # shots in one event, so that endless motion takes no more memory


def shot_events(
    shots: Iterable[Shot], model: InteractionModel, classes: tuple[Label, ...], live: bool
) -> Iterator[Event]:
    """If `live`, an event also comes, as `ongoing`, after its first shot."""
    parts: list[Event] = []
    for shot in shots:
        part = _in_shot(shot, model, classes)
        if parts and not (part and _continues(parts, part)):
            yield _joined(parts)
            parts = []
        if part:
            parts.append(part)
            if live and len(parts) == 1:
                yield replace(part, ongoing=True)
    if parts:
        yield _joined(parts)


def _continues(parts: list[Event], part: Event) -> bool:
    last = parts[-1]
    return part.label == last.label and part.start - last.end <= _PAUSE and len(parts) < _LONGEST


def view_event(
    view: View, model: InteractionModel, classes: tuple[Label, ...], start: float, end: float
) -> Event | None:
    """The likeliest action with its object and that object's person, or None for `none`."""
    sighting = model.objects.sight(view)
    probabilities = model.probabilities(cue_vectors([(view, sighting)]))
    target = int(probabilities.argmax())
    if is_none(classes[target]):
        return None
    pair = view.pair(sighting.candidates[target])
    during = (pair.times >= start) & (pair.times <= end)
    during[abs(pair.times - start).argmin()] = True
    person, thing = (
        tuple(zip(pair.times[during].tolist(), map(to_box, boxes[during]), strict=True))
        for boxes in (pair.person, pair.object)
    )
    return _event(classes[target], start, end, float(probabilities[target]), person, thing)


def to_box(box: np.ndarray) -> Box:
    (left, top), (right, bottom) = np.floor(box[:2] + 0.01), np.ceil(box[:2] + box[2:] - 0.01)
    return int(left), int(top), int(right - left), int(bottom - top)


def _in_shot(shot: Shot, model: InteractionModel, classes: tuple[Label, ...]) -> Event | None:
    """The detector is spared a shot in which nothing moves."""
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in shot.frames)
    timed = zip(shot.times, greys, strict=True)
    if not (span := moving_span(timed)):
        return None
    detected = model.people.of_shot(shot)
    if model.needs_person and not len(detected["boxes"]):
        return None
    view = View(Pairs(model.people).of_shot(shot, detected))
    return view_event(view, model, classes, *span)


def _joined(parts: list[Event]) -> Event:
    return _event(
        parts[0].label,
        parts[0].start,
        parts[-1].end,
        float(np.mean([part.score for part in parts])),
        tuple(point for part in parts for point in part.track),
        tuple(point for part in parts for point in part.object_track),
    )


def _event(
    label: Label, start: float, end: float, score: float, person: Track, thing: Track
) -> Event:
    box = enclosing([box for _, box in person])
    return Event(label, start, end, score, box, person, object_track=thing)
