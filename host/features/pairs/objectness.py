"""How much a window looks like an object of any class, after Alexe, Deselaers and Ferrari.

It is the product of three cues: few superpixels straddle the window, its colours differ from those
around it, and edges run along its border.
"""

from functools import lru_cache

import cv2
import numpy as np
from numba import float32, intp, uint16

from eded.host.features.boxes import boxes_of, corners_of, non_max_suppression
from eded.host.features.pairs.segments import segment
from eded.host.features.working import resized
from eded.host.jit import inline, kernel, reads, writes

COLOURS = 64  # bins: four levels of each of L, a and b

_ZOOM = 2  # working pixels to each of those that are scored
_LEAST_SIDE = 7
_SIDES = 9 * 1.45 ** np.arange(7)
_SHAPES = (0.4, 1, 2.5)  # width over height
_STRIDE = 0.3  # of a window's side
_CLIMBED = 500
_SAME_WINDOW = 0.6  # overlap
_SUPERPIXEL_SCALE, _SUPERPIXEL_SHARE = 80, 1 / 800
_BLUR = 0.8
_FULL_EDGE = 40  # a stronger edge counts no more
_LEVELS = [np.digitize(np.arange(256), cuts) for cuts in ([64, 128, 192], *[[118, 132, 146]] * 2)]


class Objectness:
    """Running sums over one RGB picture. Boxes are in its pixels."""

    def __init__(self, picture: np.ndarray) -> None:
        small = resized(picture, (picture.shape[1] // _ZOOM, picture.shape[0] // _ZOOM))
        lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab)
        light, a, b = (levels.take(lab[..., n].view(np.uint8)) for n, levels in enumerate(_LEVELS))
        self._shape = height, width = lab.shape[:2]
        across, down = _largest(lab[:, 1:], lab[:, :-1]), _largest(lab[1:], lab[:-1])
        smooth = cv2.GaussianBlur(lab, (0, 0), _BLUR)  # or a fine pattern would fall to dust
        steps = _largest(smooth[:, 1:], smooth[:, :-1]), _largest(smooth[1:], smooth[:-1])
        weights = np.concatenate([each.ravel() for each in steps])
        fewest = round(_SUPERPIXEL_SHARE * height * width)
        parts = segment(height * width, _grid(height, width), weights, _SUPERPIXEL_SCALE, fewest)
        self._parts = _running_counts(parts.reshape(height, width), parts.max() + 1)
        self._colours = _running_counts(16 * light + 4 * a + b, COLOURS)
        # The strength of the edge between two pixels, summed along its line.
        self._edges = np.zeros((2, height + 1, width + 1), np.float32)
        self._edges[0, 1:, 1:-1] = _strength(across, (3, 1)).cumsum(axis=0)
        self._edges[1, 1:-1, 1:] = _strength(down, (1, 3)).cumsum(axis=1)

    def windows(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """At least one box and up to `count`, best first, and their scores from 0 to 1."""
        corners = _sliding(*self._shape).copy()
        best = np.argsort(-self._climb(corners, 0), kind="stable")[:_CLIMBED]
        boxes, scores = self.fitted(_boxes(corners[best]), 6)
        kept = non_max_suppression(boxes, scores, _SAME_WINDOW)[:count]
        return boxes[kept], scores[kept]

    def fitted(self, boxes: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
        """The boxes and their scores, once each side has had `rounds` tries to move."""
        corners = self._corners(boxes)
        scores = self._climb(corners, rounds)
        return _boxes(corners), scores

    def colours(self, boxes: np.ndarray) -> np.ndarray:
        """[box, bin]: each colour's share."""
        (left, top, right, bottom), sums = self._corners(boxes).T, self._colours
        counts = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        return counts / counts.sum(axis=1, keepdims=True, dtype=np.float32)

    def _corners(self, boxes: np.ndarray) -> np.ndarray:
        size = np.array(self._shape[::-1])
        starts = np.rint(boxes[:, :2] / _ZOOM).clip(0, size - _LEAST_SIDE)
        ends = np.rint(corners_of(boxes)[:, 2:] / _ZOOM).clip(starts + _LEAST_SIDE, size)
        return np.hstack([starts, ends]).astype(np.intp)

    def _climb(self, corners: np.ndarray, rounds: int) -> np.ndarray:
        scores = np.empty(len(corners), np.float32)
        _climb(self._parts, self._colours, self._edges, rounds, corners, scores)
        return scores


def _boxes(corners: np.ndarray) -> np.ndarray:
    return _ZOOM * boxes_of(corners).astype(np.float32)


def _largest(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    light, a, b = cv2.split(cv2.absdiff(these, those))
    colour = cv2.max(a, b)
    return cv2.max(light, cv2.add(colour, colour))  # a and b span half of L's range


def _strength(differences: np.ndarray, reach: tuple[int, int]) -> np.ndarray:
    nearby = cv2.dilate(differences, np.ones(reach[::-1], np.uint8))
    return np.minimum(nearby, _FULL_EDGE) / np.float32(_FULL_EDGE)


@lru_cache(maxsize=8)
def _grid(height: int, width: int) -> np.ndarray:
    pixels = np.arange(height * width).reshape(height, width)
    pairs = (pixels[:, :-1], pixels[:, 1:]), (pixels[:-1], pixels[1:])
    return np.concatenate([np.dstack(pair).reshape(-1, 2) for pair in pairs])


@lru_cache(maxsize=8)
def _sliding(height: int, width: int) -> np.ndarray:
    corners = []
    for side in _SIDES:
        for shape in _SHAPES:
            size = np.rint(side * shape ** np.array([0.5, -0.5])).clip(_LEAST_SIDE, (width, height))
            x, y = (
                np.linspace(0, room, 1 + round(room / (_STRIDE * length))).round()
                for room, length in zip((width, height) - size, size, strict=True)
            )
            starts = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)
            corners.append(np.hstack([starts, starts + size]))
    return np.concatenate(corners).astype(np.intp)


def _running_counts(labels: np.ndarray, count: int) -> np.ndarray:
    """[y, x, label]: how many pixels above and to the left have it."""
    sums = np.zeros((labels.shape[0] + 1, labels.shape[1] + 1, count), np.uint16)
    _count(labels.astype(np.intp, copy=False), np.zeros((len(labels), count), np.uint16), sums)
    return sums


@kernel(reads(intp, 2), writes(uint16, 2), writes(uint16, 3))
def _count(labels: np.ndarray, lines: np.ndarray, sums: np.ndarray) -> None:
    for y in range(labels.shape[0]):
        line = lines[y]
        for x in range(labels.shape[1]):
            line[labels[y, x]] += 1
            above, here = sums[y, x + 1], sums[y + 1, x + 1]
            for label in range(len(line)):
                here[label] = above[label] + line[label]


@inline
def _within(sums: np.ndarray, left: int, top: int, right: int, bottom: int, n: int) -> np.uint16:
    below = sums[bottom, right, n] - sums[bottom, left, n]
    return np.uint16(below - sums[top, right, n] + sums[top, left, n])


@inline
def _score(parts: np.ndarray, colours: np.ndarray, edges: np.ndarray, box: np.ndarray) -> float:
    left, top, right, bottom = box[0], box[1], box[2], box[3]
    height, width, across, down = len(parts) - 1, parts.shape[1] - 1, right - left, bottom - top
    if min(left, top, width - right, height - bottom, min(across, down) - _LEAST_SIDE) < 0:
        return -1.0
    straddling = np.uint16(0)
    for n in range(parts.shape[2]):
        inside = _within(parts, left, top, right, bottom, n)
        outside = np.uint16(parts[height, width, n] - inside)
        straddling = np.uint16(straddling + min(inside, outside))
    margin = 2 + (across + down) // 8
    x0, y0 = max(0, left - margin), max(0, top - margin)
    x1, y1 = min(width, right + margin), min(height, bottom + margin)
    per_own = np.float32(1 / (across * down))
    per_ring = np.float32(1 / max(1, (x1 - x0) * (y1 - y0) - across * down))
    contrast = np.float32(0)
    for n in range(COLOURS):
        inner = np.float32(_within(colours, left, top, right, bottom, n))
        ring = (np.float32(_within(colours, x0, y0, x1, y1, n)) - inner) * per_ring
        inner *= per_own
        contrast += (inner - ring) * (inner - ring) / (inner + ring + np.float32(1e-6))
    border = edges[0, bottom, left] - edges[0, top, left] + edges[0, bottom, right]
    border += edges[1, top, right] - edges[1, top, left] + edges[1, bottom, right]
    border -= edges[0, top, right] + edges[1, bottom, left]
    return (1 - straddling * per_own) * np.sqrt(max(0, contrast * border / (4 * (across + down))))


@kernel(
    *(reads(uint16, 3), reads(uint16, 3), reads(float32, 3), intp),
    *(writes(intp, 2), writes(float32, 1)),
    any_order=True,
)
def _climb(
    parts: np.ndarray,
    colours: np.ndarray,
    edges: np.ndarray,
    rounds: int,
    corners: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Try each side a step in and a step out, and keep what raises the score."""
    for n in range(len(corners)):
        box, best, gained = corners[n], -1.0, 0
        for attempt in range(1 + 8 * rounds):
            side = attempt // 2 % 4
            step = 1 + (box[side % 2 + 2] - box[side % 2]) // 16
            step = 0 if attempt == 0 else step if attempt % 2 else -step
            box[side] += step
            score = _score(parts, colours, edges, box)
            if score > best:
                best, gained = score, attempt
            else:
                box[side] -= step
            if attempt == gained + 8:
                break
        scores[n] = best
