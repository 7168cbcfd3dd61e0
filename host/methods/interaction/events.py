"""Events in video of any length: each shot that moves is a detection."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from eded.host.detection.builder import Detection, EventBuilder
from eded.host.detection.events import Event
from eded.host.detection.windows import moving_span
from eded.host.features.boxes import corners_of, to_box
from eded.host.features.people.shots import Shot, shots
from eded.host.methods.interaction.model import InteractionModel, cue_vectors
from eded.host.methods.interaction.views import View, view_type
from eded.host.video import Timed

_PAUSE = 0.8  # seconds between two parts of one event


def shot_events(frames: Iterable[Timed], model: InteractionModel, live: bool) -> Iterator[Event]:
    video = shots(frames, model.rate, model.people.pixels)
    builder = EventBuilder[np.ndarray](model.classes, _PAUSE, live)
    return builder.events((shot.times[-1], _in_shot(shot, model)) for shot in video)


def detection_in(view: View, model: InteractionModel, start: float, end: float) -> Detection:
    """With the tracks of the likeliest action's object, and of that object's person."""
    matches = model.objects.match(view)
    probabilities = model.probabilities(cue_vectors([(view, matches)]))
    pair = view.pair(view.outline(matches.candidates[probabilities.argmax()]))
    during = (pair.times >= start) & (pair.times <= end)
    during[abs(pair.times - start).argmin()] = True
    person, thing = (
        tuple(zip(pair.times[during].tolist(), map(to_box, corners_of(boxes[during])), strict=True))
        for boxes in (pair.person, pair.object)
    )
    return Detection(start, end, probabilities, person, thing)


def _in_shot(shot: Shot, model: InteractionModel) -> list[Detection]:
    """One or none. The detector is spared a shot in which nothing moves."""
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in shot.frames)
    if not (span := moving_span(zip(shot.times, greys, strict=True), shot.rate)):
        return []
    detected = model.people.of_shot(shot)
    if model.needs_person and not len(detected["boxes"]):
        return []
    view = view_type(model.extractor)(model.extractor.of_shot(shot, detected))
    return [detection_in(view, model, *span)]
