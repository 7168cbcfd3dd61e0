"""Candidate objects in one picture, from three sources.

The detector boxes what is small or held in the hand. Groups of like patches take in what it has
never been taught, such as a bow. Sliding windows find plain shapes that neither network heeds.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from eded.host.features import Run
from eded.host.features.boxes import box_iou, corners_of
from eded.host.features.pairs.looks import cell_shares
from eded.host.features.pairs.objectness import Objectness
from eded.host.features.people.encoder import Encoding
from eded.host.features.trajectories.frame_pairs import FramePair

_GROUPINGS = (12, 24, 48)  # groups a picture
_FEWEST = 2  # patches
_WINDOWS, _KEPT = 16, 48
# The terms of a region's objectness.
_DETECTED, _ATTENDED = 0.3, 0.15
_OUTLINED, _USUAL_OUTLINE = 0.8, 0.3
# The terms that its prior adds.
_APART, _LARGE, _MOTION = 1.0, 0.15, 0.1
_NEAR, _FAR, _USUAL_SIZE = 0.1, 0.6, 0.35  # of the person's diagonal
_NOISE = 0.1  # working pixels a frame
_SPEED_STEP = 4  # half-size pixels between samples of the flow


def regions(
    picture: np.ndarray,
    encoding: Encoding,
    things: np.ndarray,
    thing_scores: np.ndarray,
    people: np.ndarray,
    pairs: Sequence[FramePair],
) -> Run:
    """The `boxes`, `looks`, `colours`, `objectness` and `prior` of those with the best prior.

    The prior is for being the object of an action: near one of the boxes of `people`, and moving
    in the `pairs` of frames around the picture. That tells a bottle in the hand from a shelf's.
    """
    shape, outlines = encoding.attention.shape, Objectness(picture)
    cell = np.tile(np.divide(picture.shape[1::-1], shape[::-1]), 2).astype(np.float32)
    patches = encoding.patches.reshape(-1, encoding.patches.shape[2])
    patches = patches / np.linalg.norm(patches, axis=1, keepdims=True)
    masks, boxes = _groups(patches, shape), np.vstack([things, outlines.windows(_WINDOWS)[0]])
    areas = masks.reshape(len(masks), -1) / masks.sum(axis=(1, 2))[:, None]
    shares = np.vstack([cell_shares(boxes / cell, shape), areas], dtype=np.float32)
    boxes = np.vstack([boxes, cell * np.array(list(map(cv2.boundingRect, masks)), np.float32)])
    # The attention picks a thin thing out from the background in its box.
    attended = shares * (encoding.attention.ravel() + np.float32(1e-6))
    weights = attended / attended.sum(axis=1, keepdims=True)
    detected = (box_iou(boxes[:, None], things) * np.sqrt(thing_scores)).max(axis=1, initial=0)
    objectness = np.maximum(
        _DETECTED * detected + _ATTENDED * np.log(attended.sum(axis=1)),
        _OUTLINED * (outlines.fitted(boxes, 0)[1] - _USUAL_OUTLINE).clip(0),
    )
    speeds = weights @ _speeds(pairs, shape).ravel()
    prior = objectness - _costs(boxes, people) + _MOTION * np.log1p(speeds / _NOISE)
    kept = np.argsort(-prior, kind="stable")[:_KEPT]
    return {
        "boxes": boxes[kept],
        "looks": weights[kept] @ patches,
        "colours": outlines.colours(boxes[kept]),
        "objectness": objectness[kept],
        "prior": prior[kept],
    }


def _groups(patches: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Masks [group, y, x] from Ward's clustering: each cluster, and each of its separate parts."""
    distances = np.sqrt((2 - 2 * patches @ patches.T).clip(0))
    tree, masks = linkage(squareform(distances, checks=False), "ward"), []
    for count in _GROUPINGS:
        clusters = fcluster(tree, count, "maxclust").reshape(shape)
        for cluster in np.unique(clusters):
            total, parts = cv2.connectedComponents((clusters == cluster).astype(np.uint8))
            masks += [parts > 0, *(parts == part for part in range(1, total))]
    distinct = {mask.tobytes(): mask for mask in masks if mask.sum() >= _FEWEST}
    return np.array(list(distinct.values()), np.uint8)


def _costs(boxes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For lying apart from the best person, and for being large beside them."""
    corners, theirs = corners_of(boxes)[:, None], corners_of(people)
    gaps = np.maximum(theirs[:, :2] - corners[..., 2:], corners[..., :2] - theirs[:, 2:]).clip(0)
    diagonals = np.hypot(people[:, 2], people[:, 3])
    apart = (np.linalg.norm(gaps, axis=2) / diagonals).clip(_NEAR, _FAR) - _NEAR
    sizes = np.sqrt(boxes[:, 2:].prod(axis=1))[:, None] / diagonals
    return (_APART * apart + _LARGE * np.log(sizes / _USUAL_SIZE).clip(0, 1)).min(axis=1)


def _speeds(pairs: Sequence[FramePair], shape: tuple[int, ...]) -> np.ndarray:
    """[y, x]: working pixels a frame, beyond what the camera explains."""
    speeds = np.zeros(shape, np.float32)
    for pair in pairs:
        flow = pair.smooth_flow[::_SPEED_STEP, ::_SPEED_STEP]
        points = 2 * _SPEED_STEP * np.indices(flow.shape[1::-1], np.float32).T.copy()
        lengths = np.linalg.norm(pair.residual_motion(points, points + 2 * flow), axis=2)
        speeds += cv2.resize(lengths, shape[::-1], interpolation=cv2.INTER_AREA) / len(pairs)
    return speeds
