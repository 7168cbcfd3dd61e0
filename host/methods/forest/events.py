"""From frames to events: each actor's track, cut where it pauses or changes its action."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from scipy.ndimage import median_filter

from eded.host.dataset.labels import is_none
from eded.host.detection.events import Box, Event, enclosing
from eded.host.features.regions.steps import STRIDE
from eded.host.features.working import resized, working_size
from eded.host.live.frames import Timed
from eded.host.methods.forest.model import ForestModel, Sighting, added
from eded.host.methods.forest.tracks import Seen, Track, extend, merge, wholes
from eded.host.methods.hosted import HostedModel

_PAUSE = 8  # steps without a sighting that a track outlasts
_FEWEST = 3  # sightings in an event: those of the shortest clip
_ANNOUNCED = 6  # sightings before a live event is first reported
_LONGEST = 750  # steps; a longer action comes in pieces, so that what waits for it stays bounded
_BEAT = 3  # sightings between looks at a track's label
_SHORTEST_WINDOW, _LONGEST_WINDOW = 12, 32  # sightings that must agree on a change of action
_DECISIVE = 8  # times as probable as the old action, that a new one must be
_LEAST_SUPPORT = 40  # features' worth of votes in an event
_LEAST_PERSISTENCE = 0.05  # flicker has less
_STEADIED = 3  # sightings


def events(frames: Iterable[Timed], model: HostedModel[ForestModel], live: bool) -> Iterator[Event]:
    """In order of their start. If `live`, each at once instead, and first as `ongoing`."""
    taken, learned = islice(frames, 0, None, STRIDE), model.learned
    if (first := next(taken, None)) is None:
        return
    last, frame = first
    source = frame.shape[1], frame.shape[0]
    size = working_size(source, learned.recipe.pixels)
    stepper = learned.recipe.stepper(resized(frame, size))
    scene = _Scene(model, live, np.array(source), np.array(size))
    waiting: list[Event] = []
    for seconds, frame in taken:
        sightings = learned.sightings(stepper.step(resized(frame, size)))
        waiting = _by_start([*waiting, *scene.advance(sightings, last, seconds)])
        last = seconds
        while waiting and (live or waiting[0].start <= scene.earliest):
            yield waiting.pop(0)
    yield from _by_start([*waiting, *scene.finish()])


@dataclass(eq=False)
class _Scene:
    model: HostedModel[ForestModel]
    live: bool
    source: np.ndarray  # width and height
    working: np.ndarray
    tracks: list[Track] = field(default_factory=list)
    step: int = 0

    @property
    def earliest(self) -> float:
        """No event still to come starts before this."""
        return min((track.seen[0].start for track in self.tracks), default=np.inf)

    def advance(self, sightings: list[Sighting], start: float, end: float) -> Iterator[Event]:
        self.step += 1
        extend(self.tracks, [Seen(self.step, start, end, one) for one in wholes(sightings)])
        merge(self.tracks, self._target)
        for track in list(self.tracks):
            idle = self.step - track.seen[-1].step
            if idle > _PAUSE or self.step - track.seen[0].step >= _LONGEST:
                self.tracks.remove(track)
                yield from self._event(track.seen)
            elif not idle and len(track.seen) % _BEAT == 0:
                yield from self._review(track)

    def finish(self) -> Iterator[Event]:
        for track in self.tracks:
            yield from self._event(track.seen)

    def _review(self, track: Track) -> Iterator[Event]:
        if cut := self._change(track.seen):
            yield from self._event(track.seen[:cut])
            track.seen, track.announced = track.seen[cut:], None
        ripe = self.live and len(track.seen) >= _ANNOUNCED
        if ripe and (target := self._target(track.seen)) != track.announced:
            for event in self._event(track.seen, ongoing=True):
                track.announced = target
                yield event

    def _change(self, seen: list[Seen]) -> int:
        """Where the actor went over to another action, or 0."""
        length = min(max(_SHORTEST_WINDOW, self.model.window // STRIDE // 2), _LONGEST_WINDOW)
        if len(seen) < 2 * length:
            return 0
        before, after = self._chances(seen[:-length]), self._chances(seen[-length:])
        old, new = before.argmax(), after.argmax()
        if after[new] <= _DECISIVE * after[old] or before[old] <= _DECISIVE * before[new]:
            return 0
        each = np.array([self._chances([one]) for one in seen[-2 * length : -_FEWEST]])
        return len(seen) - 2 * length + 1 + int(np.cumsum(each[:, old] - each[:, new]).argmax())

    def _target(self, seen: list[Seen]) -> int:
        return int(self._chances(seen).argmax())

    def _chances(self, seen: list[Seen]) -> np.ndarray:
        return self.model.learned.probabilities(added(one.sighting for one in seen))

    def _event(self, seen: list[Seen], ongoing: bool = False) -> Iterator[Event]:
        """None or one."""
        if len(seen := _sustained(seen)) < _FEWEST:
            return
        strengths = np.array([one.sighting.strength for one in seen])
        kept = np.average([one.sighting.persistence for one in seen], weights=strengths)
        chances = self._chances(seen)
        label = self.model.classes[chances.argmax()]
        if strengths.sum() < _LEAST_SUPPORT or kept < _LEAST_PERSISTENCE or is_none(label):
            return
        boxes = self._in_source(np.array([one.sighting.box for one in seen]))
        track = tuple((one.end, box) for one, box in zip(seen, boxes, strict=True))
        score = float(chances.max())
        yield Event(label, seen[0].start, seen[-1].end, score, enclosing(boxes), track, ongoing)

    def _in_source(self, boxes: np.ndarray) -> list[Box]:
        """Steadied over time, and cut to the frame."""
        sides = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], axis=1)
        sides = median_filter(sides, (_STEADIED, 1, 1), mode="mirror") * self.source / self.working
        low = np.rint(sides[:, 0]).clip(0, self.source - 1)
        extents = np.rint(sides[:, 1]).clip(low + 1, self.source) - low
        return [tuple(box) for box in np.hstack([low, extents]).astype(int).tolist()]


def _sustained(seen: list[Seen]) -> list[Seen]:
    """Less the lone sightings, such as a cut to another scene gives."""
    steps = {one.step for one in seen}
    return [one for one in seen if steps & {one.step + apart for apart in (-2, -1, 1, 2)}]


def _by_start(found: list[Event]) -> list[Event]:
    return sorted(found, key=lambda event: event.start)
