"""Three ways to follow points through some pairs.

Each gives paths [frame, point, x y] in working pixels, and the side of each point's window.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numba import float32

from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.jit import kernel, reads, writes

Tracks = tuple[np.ndarray, np.ndarray]

WINDOW = 32.0  # working pixels, at the finest scale
_SCALES = 2 ** (np.arange(4) / 2)
_SPACING = 6  # working pixels between points, at the finest scale
_KLT_POINTS = 600
_SIFT_REACH = 16  # working pixels a frame
_SIFT_RATIO = 0.8


def dense(pairs: Sequence[FramePair]) -> Tracks:
    """A grid at each scale, less its featureless points, carried along by the flow."""
    points, sides = _dense_grid(pairs[0].before.shape)
    column, row = (points / 2).astype(int).T
    kept = pairs[0].textured[row, column]
    paths = np.empty((len(pairs) + 1, np.count_nonzero(kept), 2), np.float32)
    paths[0] = points[kept]
    for number, pair in enumerate(pairs):
        _carry(pair.smooth_flow, paths[number], paths[number + 1])
    return paths, sides[kept]


@lru_cache(maxsize=16)
def _dense_grid(shape: tuple[int, int]) -> Tracks:
    grids = []
    for spacing in _SPACING * _SCALES:
        # Centred, so that the mirrored video has the mirrored grid.
        y, x = (
            side / 2 + spacing * (np.arange(n := side // spacing) - (n - 1) / 2) for side in shape
        )
        grids.append(np.dstack(np.meshgrid(x, y)).reshape(-1, 2))
    sides = np.repeat(WINDOW * _SCALES, [len(grid) for grid in grids])
    return np.concatenate(grids).astype(np.float32), sides.astype(np.float32)


@kernel(reads(float32, 3), reads(float32, 2), writes(float32, 2))
def _carry(flow: np.ndarray, points: np.ndarray, ends: np.ndarray) -> None:
    for n in range(len(points)):
        row = min(max(int(points[n, 1] / 2), 0), flow.shape[0] - 1)
        column = min(max(int(points[n, 0] / 2), 0), flow.shape[1] - 1)
        for axis in range(2):
            ends[n, axis] = points[n, axis] + 2 * flow[row, column, axis]


def klt(pairs: Sequence[FramePair]) -> Tracks:
    """Corners, followed by Lucas and Kanade's method."""
    corners = cv2.goodFeaturesToTrack(pairs[0].before, _KLT_POINTS, 0.001, _SPACING / 2)
    paths = np.empty((1, 0, 2), np.float32) if corners is None else corners.reshape(1, -1, 2)
    for pair in pairs:
        ends = paths[-1].copy()
        found: np.ndarray = np.zeros(0)
        if len(ends):
            ends, found, _ = cv2.calcOpticalFlowPyrLK(
                pair.before, pair.after, ends, ends.copy(), winSize=(11, 11)
            )
        paths = np.concatenate([paths, ends[None]])[:, found.ravel() > 0]
    return paths, np.full(paths.shape[1], WINDOW, np.float32)


def sift(pairs: Sequence[FramePair]) -> Tracks:
    """SIFT's points, matched from each frame to the next."""
    points, _, _ = _matched(pairs[0])
    paths, places = points[None], np.arange(len(points))
    for pair in pairs:
        _, ends, matches = _matched(pair)
        found = matches[places] >= 0
        places = matches[places][found]
        paths = np.concatenate([paths[:, found], ends[places][None]])
    return paths, np.full(paths.shape[1], WINDOW, np.float32)


_matches: WeakKeyDictionary[FramePair, tuple[np.ndarray, np.ndarray, np.ndarray]] = (
    WeakKeyDictionary()
)


def _matched(pair: FramePair) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The points of both frames, and for each of the first its match in the second, or -1."""
    if pair not in _matches:
        (points, looks), (ends, later) = _sift_points(pair.before), _sift_points(pair.after)
        matches = np.full(len(points), -1)
        if len(points) and len(ends):
            near = abs(points[:, None] - ends).max(axis=2) <= _SIFT_REACH
            for best in cv2.BFMatcher().knnMatch(looks, later, 2, near.view(np.uint8), True):
                if len(best) == 1 or best[0].distance < _SIFT_RATIO * best[1].distance:
                    matches[best[0].queryIdx] = best[0].trainIdx
        _matches[pair] = points, ends, matches
    return _matches[pair]


def _sift_points(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found, looks = cv2.SIFT.create(contrastThreshold=0.01).detectAndCompute(frame, None)
    return np.array([point.pt for point in found], np.float32).reshape(-1, 2), looks


TRACKERS: dict[str, Callable[[Sequence[FramePair]], Tracks]] = {
    "dense": dense,
    "klt": klt,
    "sift": sift,
}
