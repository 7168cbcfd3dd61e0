"""What detection finds, whatever the method."""

from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from eded.host.dataset.labels import Label
from eded.host.features.boxes import Box, enclosing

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


def temporal_iou(one: Span, other: Span) -> float:
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared / (max(one.end, other.end) - min(one.start, other.start)) if shared > 0 else 0.0


def suppress(candidates: Iterable[Event], max_iou: float = 0.0) -> list[Event]:
    """Non-maximum suppression in time, whatever the labels. The survivors come by their start."""
    kept: list[Event] = []
    for candidate in sorted(candidates, key=lambda event: (-event.score, event.start)):
        if all(temporal_iou(candidate, better) <= max_iou for better in kept):
            kept.append(candidate)
    return sorted(kept, key=lambda event: event.start)
