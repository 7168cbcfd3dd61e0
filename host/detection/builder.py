"""From what a method sees in each stretch of time to events: pauses, cuts, reports and order."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from typing import Generic, Self, TypeVar

import numpy as np

from eded.host.dataset.labels import Label, is_none
from eded.host.detection.events import Event, Track
from eded.host.features.boxes import Box, enclosing

T = TypeVar("T")
E = TypeVar("E")

LONGEST = 60.0  # seconds in one event, so that endless motion takes no more memory
SLACK = 1e-4  # seconds, for the rounding of times


@dataclass(frozen=True, eq=False)
class Detection(Generic[E]):
    """One actor from `start` to `end` seconds, and the method's evidence for its action."""

    start: float
    end: float
    evidence: E
    track: Track = ()
    object_track: Track = ()

    @classmethod
    def in_box(cls, start: float, end: float, evidence: E, box: Box) -> Self:
        return cls(start, end, evidence, (((start + end) / 2, box),))


@dataclass(eq=False)
class Tube(Generic[E]):
    """An actor's detections since its last event."""

    detections: list[Detection[E]]
    announced: Label | None = None  # what was reported live


def event_of(
    label: Label, score: float, found: Sequence[Detection], ongoing: bool = False
) -> Event:
    track = tuple(point for each in found for point in each.track)
    objects = tuple(point for each in found for point in each.object_track)
    box = enclosing([box for _, box in track])
    return Event(label, found[0].start, found[-1].end, score, box, track, ongoing, objects)


def bursts(items: Iterable[T], moves: Callable[[T], object], pause: int) -> Iterator[Iterator[T]]:
    """The stretches of motion between runs of `pause` idle items. Read each to its end."""
    stream = iter(items)

    def burst(first: T) -> Iterator[T]:
        yield first
        idle: list[T] = []
        for item in stream:
            idle.append(item)
            if moves(item):
                yield from idle
                idle = []
            elif len(idle) == pause:
                return

    return (burst(item) for item in stream if moves(item))


class EventBuilder(Generic[E]):
    """Follows one video. By default there is one actor, and evidence is class probabilities.

    A subclass may replace `link`, `probabilities`, `supported` and these counts of detections.
    """

    fewest = 1  # in an event
    window = 1  # the latest detections, which must agree on a change of action
    decisive = 1  # times as probable as the old action, that a new one must be
    review_every = 1  # between looks for such a change
    announce_after = 1  # before a live report

    def __init__(self, classes: tuple[Label, ...], pause: float | Fraction, live: bool) -> None:
        """An event ends after `pause` seconds unseen. If `live`, it first comes as `ongoing`."""
        self.classes, self.pause, self.live = classes, float(pause), live
        self.tubes: list[Tube[E]] = []

    def link(self, found: Sequence[Detection[E]]) -> None:
        """Add each detection to its actor's tube, or to a new one."""
        self.tubes = self.tubes or [Tube([])]
        self.tubes[0].detections += found

    def probabilities(self, detections: Sequence[Detection[E]]) -> np.ndarray:
        total = np.sum([np.asarray(each.evidence) for each in detections], axis=0)
        return total / total.sum()

    def supported(self, detections: list[Detection[E]]) -> list[Detection[E]]:
        """Those that make up an event, with their tracks. Empty, if they are too slight."""
        return detections

    def events(self, video: Iterable[tuple[float, Sequence[Detection[E]]]]) -> Iterator[Event]:
        """From the time reached and the detections that end then. Unless `live`, by their start."""
        waiting: list[Event] = []
        for now, found in chain(video, [(math.inf, ())]):
            waiting = sorted([*waiting, *self._advance(now, found)], key=lambda event: event.start)
            earliest = min((tube.detections[0].start for tube in self.tubes), default=math.inf)
            while waiting and (self.live or waiting[0].start <= earliest):
                yield waiting.pop(0)

    def _advance(self, now: float, found: Sequence[Detection[E]]) -> Iterator[Event]:
        if found:
            yield from self._close_ended(found[0].start)
            self.link(found)
        yield from self._close_ended(now)
        for tube in self.tubes:
            if tube.detections[-1] in found and len(tube.detections) % self.review_every == 0:
                yield from self._review(tube)

    def _close_ended(self, now: float) -> Iterator[Event]:
        for tube in list(self.tubes):
            start, end = tube.detections[0].start, tube.detections[-1].end
            if now - end > self.pause - SLACK or end - start > LONGEST - SLACK:
                self.tubes.remove(tube)
                yield from self._event(tube.detections)

    def _review(self, tube: Tube[E]) -> Iterator[Event]:
        if cut := self._change_point(tube.detections):
            yield from self._event(tube.detections[:cut])
            tube.detections, tube.announced = tube.detections[cut:], None
        if self.live and len(tube.detections) >= self.announce_after:
            for event in self._event(tube.detections, ongoing=True):
                if event.label != tube.announced:
                    tube.announced = event.label
                    yield event

    def _change_point(self, detections: list[Detection[E]]) -> int:
        """Where the actor went over to another action, or 0."""
        if (first := len(detections) - 2 * self.window) < 0:
            return 0
        before = self.probabilities(detections[: -self.window])
        after = self.probabilities(detections[-self.window :])
        old, new = before.argmax(), after.argmax()
        if after[new] <= self.decisive * after[old] or before[old] <= self.decisive * before[new]:
            return 0
        each = np.array([self.probabilities([one]) for one in detections[first : -self.fewest]])
        return first + 1 + int(np.cumsum(each[:, old] - each[:, new]).argmax())

    def _event(self, detections: list[Detection[E]], ongoing: bool = False) -> Iterator[Event]:
        """The event that these make up, unless they are too slight or of the class `none`."""
        if len(detections := self.supported(detections)) >= self.fewest:
            probabilities = self.probabilities(detections)
            if not is_none(label := self.classes[probabilities.argmax()]):
                yield event_of(label, float(probabilities.max()), detections, ongoing)
