"""Boxes as arrays [..., x y width height]. Leading axes broadcast."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

Box = tuple[int, int, int, int]  # x, y, width and height, in the source's pixels

_TOLERANCE = 0.01  # pixels, so that the error of a float does not grow a box


def to_box(corners: Iterable[float], size: tuple[float, float] = (math.inf, math.inf)) -> Box:
    """The pixels of a frame of that size which (left, top, right, bottom) touches: one at least."""
    left, top, right, bottom = corners
    (x, width), (y, height) = _pixels(left, right, size[0]), _pixels(top, bottom, size[1])
    return x, y, width, height


def _pixels(low: float, high: float, side: float) -> tuple[int, int]:
    first = math.floor(min(max(low + _TOLERANCE, 0), side - 1))
    return first, max(1, math.ceil(min(high - _TOLERANCE, side)) - first)


def corners_of(boxes: np.ndarray) -> np.ndarray:
    """[..., left top right bottom]"""
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def boxes_of(corners: np.ndarray) -> np.ndarray:
    """The inverse of `corners_of`."""
    return np.concatenate([corners[..., :2], corners[..., 2:] - corners[..., :2]], axis=-1)


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def enclosing(boxes: Sequence[Box]) -> Box:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(box[0] + box[2] for box in boxes), max(box[1] + box[3] for box in boxes)
    return left, top, right - left, bottom - top


def intersection_area(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    ends = np.minimum(one[..., :2] + one[..., 2:], other[..., :2] + other[..., 2:])
    return (ends - np.maximum(one[..., :2], other[..., :2])).clip(0).prod(axis=-1)


def box_iou(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    shared = intersection_area(one, other)
    either = one[..., 2:].prod(axis=-1) + other[..., 2:].prod(axis=-1) - shared
    return shared / np.maximum(either, 1e-12)


def non_max_suppression(boxes: np.ndarray, scores: np.ndarray, max_iou: float) -> np.ndarray:
    """The indices, best first, of boxes that overlap no better one."""
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        kept.append(waiting[0])
        waiting = waiting[1:][box_iou(boxes[waiting[0]], boxes[waiting[1:]]) <= max_iou]
    return np.array(kept, np.intp)
