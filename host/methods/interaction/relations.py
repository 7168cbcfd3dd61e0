"""How an object sits and moves relative to a person. Lengths are in the person's diagonals."""

import numpy as np

from eded.host.features.boxes import centres, intersection_area

RELATION_SIZE, INTERACTION_SIZE = 4, 11

_DIRECTIONS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)
_AREA = 0.2  # weighs a logarithm of area against a length
_SPEED = 0.5  # seconds, which make a speed into a length


def relations(objects: np.ndarray, people: np.ndarray) -> np.ndarray:
    """[..., 4]: right and down of the person's middle, log size, and the share that overlaps."""
    diagonal, area = np.hypot(people[..., 2:3], people[..., 3:]), objects[..., 2:].prod(axis=-1)
    offset = centres(objects) - people[..., :2] - people[..., 2:] / 2
    size = np.log(np.sqrt(area)[..., None] / diagonal)
    overlap = intersection_area(objects, people) / area
    return np.concatenate([offset / diagonal, size, overlap[..., None]], axis=-1)


def nearest_people(objects: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For each object's track, the person whose box it stays nearest to, or else the main one."""
    middles = centres(objects[:, None])
    beyond = np.maximum(people[..., :2] - middles, middles - people[..., :2] - people[..., 2:])
    return np.linalg.norm(beyond.clip(0), axis=-1).mean(axis=-1).argmin(axis=1)


def interactions(over_time: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[track, 11] from `relations` [track, frame, 4] of two frames or more.

    The relative location and area where the object is nearest and where it is farthest, then its
    mean relative speed, and that in each of four directions.
    """
    places, tracks = over_time[..., :2], np.arange(len(over_time))
    distances = np.linalg.norm(places, axis=-1)
    ends = [
        over_time[tracks, at, :3] for at in (distances.argmin(axis=1), distances.argmax(axis=1))
    ]
    moves = _SPEED * np.diff(places, axis=1) / (times[-1] - times[0])
    speeds = np.linalg.norm(moves, axis=-1, keepdims=True), (moves @ _DIRECTIONS.T).clip(0)
    # The roots keep a fast object from lying far from every other.
    motion = [np.sqrt(speed.sum(axis=1)) / 2 for speed in speeds]
    return np.hstack([end * (1, 1, 2 * _AREA) for end in ends] + motion).astype(np.float32)
