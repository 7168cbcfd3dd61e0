"""What detection finds, whatever the method."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from eded.host.dataset.labels import Label

Box = tuple[int, int, int, int]  # x, y, width and height, in the source's pixels
Track = tuple[tuple[float, Box], ...]  # (seconds, box), in order of time


class Span(Protocol):
    """A stretch of a video, in seconds."""

    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


@dataclass(frozen=True)
class Event:
    """An action from `start` to `end` seconds. A higher `score` is surer.

    `box` encloses the `track`. An event is `ongoing` if it was reported before it ended. If the
    action has an object, `object_track` follows that and `track` the person, who may be absent.
    `at` is the time of the frame at which the default method found it.
    """

    label: Label
    start: float
    end: float
    score: float
    box: Box
    track: Track = field(default=(), repr=False)
    ongoing: bool = False
    object_track: Track = field(default=(), repr=False)
    at: float | None = None

    def box_at(self, seconds: float) -> Box:
        """The box of the frame shown at that time."""
        return _box_at(self.track, seconds) if self.track else self.box

    @property
    def object_box(self) -> Box | None:
        """It encloses the object's track."""
        return enclosing([box for _, box in self.object_track]) if self.object_track else None

    def object_at(self, seconds: float) -> Box | None:
        return _box_at(self.object_track, seconds) if self.object_track else None


def _box_at(track: Track, seconds: float) -> Box:
    after = bisect(track, seconds, key=lambda point: point[0])
    times, boxes = zip(*track[max(0, after - 1) : after + 1], strict=True)
    x, y, width, height = (round(np.interp(seconds, times, side)) for side in np.array(boxes).T)
    return x, y, width, height


def enclosing(boxes: Sequence[Box]) -> Box:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(box[0] + box[2] for box in boxes), max(box[1] + box[3] for box in boxes)
    return left, top, right - left, bottom - top


def overlap(one: Span, other: Span) -> float:
    """Intersection over union, in time."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared / (max(one.end, other.end) - min(one.start, other.start)) if shared > 0 else 0.0
