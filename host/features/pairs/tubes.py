"""Motion segmentation: boxes around neighbouring trajectories that move alike."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from eded.host.features.pairs.segments import segment
from eded.host.features.trajectories.frame_pairs import FramePair
from eded.host.features.trajectories.tracking import dense

_MOVES = 5
_REACH = 9  # working pixels between neighbours, which takes in a grid's diagonals
_LEVELS = 16  # of an edge's weight, to a pixel a frame
_SCALES = (15, 60, 240)
_FEWEST = 5  # trajectories
_LEAST_SPEED = 0.6  # working pixels a frame, beyond the camera's
_LARGEST = 0.5  # of the picture's area


def moving_boxes(pairs: Sequence[FramePair]) -> np.ndarray:
    """[segment, 4] in the first frame, for segments of several sizes."""
    pairs = pairs[:_MOVES]
    if not pairs:
        return np.empty((0, 4), np.float32)
    paths, sides = dense(pairs)
    paths = paths[:, sides == sides.min(initial=np.inf)]
    moves = np.diff(paths, axis=0)
    residuals = [pair.residual_motion(*paths[n : n + 2]) for n, pair in enumerate(pairs)]
    moving = np.linalg.norm(residuals, axis=2).mean(axis=0) >= _LEAST_SPEED
    points, moves = paths[0, moving], moves[:, moving]
    if len(points) < _FEWEST:
        return np.empty((0, 4), np.float32)
    edges = KDTree(points).query_pairs(_REACH, output_type="ndarray")
    # As with Brox and Malik, two trajectories are as far apart as when they differ most.
    differences = np.linalg.norm(moves[:, edges[:, 0]] - moves[:, edges[:, 1]], axis=2).max(axis=0)
    weights = np.minimum(_LEVELS * differences, 255).astype(np.uint8)
    found = [
        _around(points, segment(len(points), edges, weights, scale, _FEWEST)) for scale in _SCALES
    ]
    boxes = np.unique(np.concatenate(found), axis=0)
    return boxes[boxes[:, 2:].prod(axis=1) <= _LARGEST * pairs[0].before.size]


def _around(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    sizes = np.bincount(labels)
    ordered, firsts = points[np.argsort(labels)], np.cumsum(sizes) - sizes
    starts, ends = np.minimum.reduceat(ordered, firsts), np.maximum.reduceat(ordered, firsts)
    return np.hstack([starts, ends - starts])[sizes >= _FEWEST]
