"""From frames to events: the actors of each step are linked into a tube for each."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, compress, islice

import numpy as np
from scipy.ndimage import median_filter
from scipy.optimize import linear_sum_assignment

from eded.golden.config import FRAMES_PER_STEP
from eded.host.detection.builder import Detection, EventBuilder, Tube
from eded.host.detection.events import Event
from eded.host.features.boxes import centres, corners_of, intersection_area, to_box
from eded.host.methods.forest.model import Actor, ForestModel, added
from eded.host.video import Timed

_PAUSE = 9  # steps without a detection that end a tube
_SHORTEST_WINDOW, _LONGEST_WINDOW = 12, 32  # detections that must agree on a change of action
_LEAST_SUPPORT = 40  # features' worth of votes in an event
_LEAST_PERSISTENCE = 0.05  # flicker has less
_STEADIED = 3  # detections
_FURTHEST = 0.6  # between boxes of one actor, in diagonals
_BARRED = 100.0  # a cost that no assignment pays if it has a choice
_PART = 0.5  # of the smaller of two boxes; if they share so much, they are of one actor
_FAINT = 0.15  # of an actor's strength; a weaker one that touches it is its foot or shadow
_YOUNG = 12  # detections


class Tracker(EventBuilder[Actor]):
    """A detection is one actor in one step. Tubes take them by the nearness of their boxes."""

    fewest = 3  # those of the shortest clip
    decisive, review_every, announce_after = 8, 3, 6

    def __init__(self, model: ForestModel, live: bool) -> None:
        self._model, self._step = model, float(FRAMES_PER_STEP / model.rate)
        super().__init__(model.classes, _PAUSE * self._step, live)
        half_a_clip = model.window // FRAMES_PER_STEP // 2
        self.window = min(max(_SHORTEST_WINDOW, half_a_clip), _LONGEST_WINDOW)

    def of_frames(self, frames: Iterable[Timed]) -> Iterator[Event]:
        return self.events(self._detections(frames))

    def link(self, found: Sequence[Detection[Actor]]) -> None:
        """Give each tube the detection that suits it, and start a tube for each that is left."""
        left = dict(enumerate(found))
        if self.tubes:
            boxes = np.array([each.evidence.box for each in found])
            apart = _apart(np.array(list(map(_latest_box, self.tubes)))[:, None], boxes)
            # Of two tubes that could take a detection, the one that has seen more goes on.
            youth = np.array([[len(tube.detections) ** -0.5] for tube in self.tubes])
            costs = np.where(apart < _FURTHEST, apart + _FURTHEST / 2 * youth, _BARRED)
            for tube, number in zip(*linear_sum_assignment(costs), strict=True):
                if costs[tube, number] < _BARRED:
                    self.tubes[tube].detections.append(left.pop(number))
        self.tubes += [Tube([detection]) for detection in left.values()]
        for older, young in combinations(list(self.tubes), 2):
            if {older, young} <= set(self.tubes) and self._has_joined(young, older):
                self.tubes.remove(young)
                end = older.detections[-1].end
                older.detections += [each for each in young.detections if each.end > end]

    def probabilities(self, detections: Sequence[Detection[Actor]]) -> np.ndarray:
        return self._model.probabilities(added(each.evidence for each in detections))

    def supported(self, detections: list[Detection[Actor]]) -> list[Detection[Actor]]:
        """Less the lone ones, such as a cut to another scene gives, and with steadied boxes."""
        near = np.diff([-np.inf, *(each.end for each in detections), np.inf]) < 2.5 * self._step
        kept = list(compress(detections, near[:-1] | near[1:]))
        strengths = np.array([each.evidence.strength for each in kept])
        if strengths.sum() < _LEAST_SUPPORT:
            return []
        persistence = np.average([each.evidence.persistence for each in kept], weights=strengths)
        if persistence < _LEAST_PERSISTENCE:
            return []
        corners = corners_of(np.array([each.evidence.box for each in kept]))
        corners = median_filter(corners, (_STEADIED, 1), mode="mirror") * self._zoom
        boxes = (to_box(each, self._size) for each in corners.round().tolist())
        return [replace(each, track=((each.end, next(boxes)),)) for each in kept]

    def _detections(self, frames: Iterable[Timed]) -> Iterator[tuple[float, list[Detection]]]:
        times: deque[float] = deque(maxlen=2)

        def pictures() -> Iterator[np.ndarray]:
            for seconds, frame in islice(frames, 0, None, FRAMES_PER_STEP):
                times.append(seconds)
                self._size = frame.shape[1], frame.shape[0]
                yield frame

        for step, working, _ in self._model.extractor.steps(pictures()):
            self._zoom = np.tile(np.divide(self._size, working.shape[::-1]), 2)
            start, end = times
            yield end, [Detection(start, end, each) for each in _wholes(self._model.actors(step))]

    def _has_joined(self, young: Tube[Actor], older: Tube[Actor]) -> bool:
        """A young tube that has run into an older one of the same action was a part of it."""
        return (
            len(young.detections) < _YOUNG
            and young.announced is None
            and _shared(_latest_box(older), _latest_box(young)) >= _PART
            and len({self.probabilities(tube.detections).argmax() for tube in (older, young)}) == 1
        )


def _latest_box(tube: Tube[Actor]) -> np.ndarray:
    return np.mean([each.evidence.box for each in tube.detections[-2:]], axis=0)


def _wholes(actors: list[Actor]) -> list[Actor]:
    """Less those that are a part of a stronger one."""
    kept: list[Actor] = []
    for actor in sorted(actors, key=lambda actor: -actor.strength):
        if not any(_is_part(actor, other) for other in kept):
            kept.append(actor)
    return kept


def _is_part(part: Actor, whole: Actor) -> bool:
    shared = _shared(part.box, whole.box)
    return shared >= _PART or (shared > 0 and part.strength < _FAINT * whole.strength)


def _shared(one: np.ndarray, other: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    return float(intersection_area(one, other) / min(one[2:].prod(), other[2:].prod()))


def _apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between the centres of boxes, in their mean diagonal."""
    way = centres(one) - centres(other)
    return np.linalg.norm(way, axis=-1) / np.linalg.norm((one + other)[..., 2:] / 2, axis=-1)
