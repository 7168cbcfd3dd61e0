"""Scoring events against labelled segments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eded.host.dataset.segments import Segment
from eded.host.detection.events import Event, temporal_iou

EventsByVideo = Mapping[Path, Sequence[Event]]  # by video

MIN_IOUS = (0.2, 0.5)


@dataclass(frozen=True)
class Curve:
    """One class's precision and recall after each of its events, best first."""

    precision: list[float]
    recall: list[float]

    @classmethod
    def of(cls, right: Sequence[bool], count: int) -> "Curve":
        """From ranked answers, of which `count` could have been right."""
        hits = np.cumsum(right)
        return cls((hits / np.arange(1, len(hits) + 1)).tolist(), (hits / count).tolist())

    @property
    def envelope(self) -> np.ndarray:
        """Each precision, raised to the best at a higher recall."""
        return np.maximum.accumulate(self.precision[::-1])[::-1]

    @property
    def average_precision(self) -> float:
        """The area under the envelope."""
        return float(self.envelope @ np.diff(self.recall, prepend=0.0))


def match_events(
    found: EventsByVideo, segments: Sequence[Segment], min_iou: float
) -> list[tuple[Event, Segment | None]]:
    """Every event, best first, with the segment that it found. Each is found at most once."""
    waiting: dict[tuple[Path, object], list[Segment]] = {}
    for segment in segments:
        waiting.setdefault((segment.video, segment.label), []).append(segment)
    events = [(video, event) for video in found for event in found[video]]
    matched: list[tuple[Event, Segment | None]] = []
    for video, event in sorted(events, key=lambda pair: -pair[1].score):
        candidates = waiting.get((video, event.label), [])
        overlaps = [temporal_iou(event, segment) for segment in candidates]
        hit = bool(candidates) and max(overlaps) >= min_iou
        matched.append((event, candidates.pop(int(np.argmax(overlaps))) if hit else None))
    return matched


def curves(found: EventsByVideo, segments: Sequence[Segment], min_iou: float) -> dict[str, Curve]:
    """A curve for each class that has a segment."""
    matched, result = match_events(found, segments, min_iou), {}
    for label in sorted({segment.label for segment in segments}):
        ranked = [hit is not None for event, hit in matched if event.label == label]
        count = sum(segment.label == label for segment in segments)
        result[label] = Curve.of(ranked, count)
    return result
