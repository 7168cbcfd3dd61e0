"""Sightings joined over time into a track for each actor."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from eded.host.features.boxes import shared_area
from eded.host.methods.forest.model import Sighting

_FURTHEST = 0.6  # between boxes of one actor, in diagonals
_BARRED = 100.0  # a cost that no assignment pays if it has a choice
_PART = 0.5  # of the smaller of two boxes; if they share so much, they are of one actor
_FAINT = 0.15  # of an actor's strength; a weaker sighting that touches it is its foot or shadow
_YOUNG = 12  # sightings


@dataclass(frozen=True, eq=False)
class Seen:
    step: int
    start: float  # seconds
    end: float
    sighting: Sighting


@dataclass(eq=False)
class Track:
    seen: list[Seen]  # since its last event
    announced: int | None = None  # the class that was reported live

    @property
    def box(self) -> np.ndarray:
        return np.mean([seen.sighting.box for seen in self.seen[-2:]], axis=0)


def wholes(sightings: list[Sighting]) -> list[Sighting]:
    """Less those that are a part of a stronger one."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda sighting: -sighting.strength):
        if not any(_is_part(sighting, other) for other in kept):
            kept.append(sighting)
    return kept


def extend(tracks: list[Track], found: list[Seen]) -> None:
    """Give each track the sighting that suits it, and start a track for each that is left."""
    taken = set()
    if found and tracks:
        boxes = np.array([seen.sighting.box for seen in found])
        apart = _apart(np.array([track.box for track in tracks])[:, None], boxes)
        # Of two tracks that could take a sighting, the one that has seen more goes on.
        youth = np.array([[len(track.seen) ** -0.5] for track in tracks])
        costs = np.where(apart < _FURTHEST, apart + _FURTHEST / 2 * youth, _BARRED)
        for track, number in zip(*linear_sum_assignment(costs), strict=True):
            if costs[track, number] < _BARRED:
                tracks[track].seen.append(found[number])
                taken.add(number)
    tracks += [Track([seen]) for number, seen in enumerate(found) if number not in taken]


def merge(tracks: list[Track], target_of: Callable[[list[Seen]], int]) -> None:
    """A young track that has run into an older one of the same action was a part of it."""
    for older, young in combinations(list(tracks), 2):
        if (
            len(young.seen) < _YOUNG
            and young.announced is None
            and {older, young} <= set(tracks)
            and _shared(older.box, young.box) >= _PART
            and target_of(older.seen) == target_of(young.seen)
        ):
            tracks.remove(young)
            older.seen += [seen for seen in young.seen if seen.step > older.seen[-1].step]


def _is_part(part: Sighting, whole: Sighting) -> bool:
    shared = _shared(part.box, whole.box)
    return shared >= _PART or (shared > 0 and part.strength < _FAINT * whole.strength)


def _shared(one: np.ndarray, other: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    return float(shared_area(one, other) / min(one[2:].prod(), other[2:].prod()))


def _apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between the centres of boxes, in their mean diagonal."""
    way = one[..., :2] + one[..., 2:] / 2 - other[..., :2] - other[..., 2:] / 2
    return np.linalg.norm(way, axis=-1) / np.linalg.norm((one + other)[..., 2:] / 2, axis=-1)
