"""Boxes as arrays [..., x y width height]. Leading axes broadcast."""

import numpy as np


def shared_area(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    return (ends - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(axis=-1)


def box_overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = shared_area(one, other)
    either = one[..., 2:].prod(axis=-1) + other[..., 2:].prod(axis=-1) - shared
    return shared / np.maximum(either, 1e-12)


def best_boxes(boxes: np.ndarray, scores: np.ndarray, most_overlap: float) -> np.ndarray:
    """Non-maximum suppression: the indices, best first, of boxes that overlap no better one."""
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        kept.append(waiting[0])
        waiting = waiting[1:][box_overlap(boxes[waiting[0]], boxes[waiting[1:]]) <= most_overlap]
    return np.array(kept, np.intp)
