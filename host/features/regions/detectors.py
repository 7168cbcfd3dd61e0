"""Four detectors. Each gives float32 rows of x, y, radius and strength, in the frame's pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from eded.host.features.regions.pyramid import RADIUS, Level, slope

_LEAST_CORNER = 1.0  # in Harris's measure
_LEAST_BLOB = 0.3  # in the Hessian's determinant
_LAPLACE_SHARE = 0.7  # of the neighbouring levels' Laplacian, which a level's own must reach
_CANNY = 16, 40  # in quarters of a grey level a pixel
_BEND = 1.5  # pixels by which a straight segment may miss its edge
_SHORTEST_EDGE = 12  # pixels, there and back
_AROUND = np.ones((3, 3), np.uint8)


def harris_laplace(levels: list[Level]) -> np.ndarray:
    def cornerness(level: Level) -> np.ndarray:
        xx, xy, yy = (
            cv2.GaussianBlur(product, (5, 5), 1.2)
            for product in (level.dx * level.dx, level.dx * level.dy, level.dy * level.dy)
        )
        return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2

    return _at_characteristic_scale(levels, cornerness, _LEAST_CORNER)


def hessian_laplace(levels: list[Level]) -> np.ndarray:
    def blobness(level: Level) -> np.ndarray:
        xx, xy, yy = slope(level.dx, 1, 0), slope(level.dx, 0, 1), slope(level.dy, 0, 1)
        return xx * yy - xy * xy

    return _at_characteristic_scale(levels, blobness, _LEAST_BLOB)


def stable_regions(levels: list[Level]) -> np.ndarray:
    """MSER, each as the circle about its box."""
    level = levels[min(1, len(levels) - 1)]
    finder = cv2.MSER.create(delta=4, min_area=8, max_area=max(9, level.image.size // 8))
    boxes = np.reshape(finder.detectRegions(level.image.astype(np.uint8))[1], (-1, 4)).astype(int)
    places = boxes[:, :2] + (boxes[:, 2:] - 1) / 2
    radii = RADIUS / 2 + np.hypot(*boxes[:, 2:].T) * 0.75
    return _rows(level, places, radii, _contrast(level, places))


def segment_pairs(levels: list[Level]) -> np.ndarray:
    """Where two straight pieces of an edge meet. Their lengths give the scale."""
    level = levels[0]
    edges = cv2.Canny((4 * level.dx).astype(np.int16), (4 * level.dy).astype(np.int16), *_CANNY)
    chains = [
        cv2.approxPolyDP(contour, _BEND, closed=True)[:, 0]
        for contour in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        if len(contour) >= _SHORTEST_EDGE
    ]
    if not chains:
        return np.empty((0, 4), np.float32)
    joints, counts = np.concatenate(chains), np.array([len(chain) for chain in chains])
    following = np.arange(len(joints)) + 1
    following[np.cumsum(counts) - 1] -= counts
    lengths = np.hypot(*(joints[following] - joints).T)
    lengths[following] += lengths.copy()
    # A thin edge is traced along both its sides.
    once = np.unique(joints // 2 @ (1, 1 << 16), return_index=True)[1]
    places, radii = joints[once], RADIUS * 0.75 + lengths[once] / 2
    return _rows(level, places, radii, _contrast(level, places))


DETECTORS: dict[str, Callable[[list[Level]], np.ndarray]] = {
    "harris": harris_laplace,
    "hessian": hessian_laplace,
    "mser": stable_regions,
    "edges": segment_pairs,
}


def _at_characteristic_scale(
    levels: list[Level], measure: Callable[[Level], np.ndarray], least: float
) -> np.ndarray:
    """The measure's peaks in each level, where the Laplacian is near its peak over scale."""
    found = []
    for number, level in enumerate(levels):
        response = measure(level)
        chosen = response >= np.maximum(cv2.dilate(response, _AROUND), least)
        for other in levels[max(0, number - 1) : number] + levels[number + 1 : number + 2]:
            rival = cv2.resize(other.laplacian, response.shape[::-1])
            chosen &= level.laplacian >= _LAPLACE_SHARE * rival
        peaks = np.flatnonzero(chosen)
        places = np.column_stack(np.divmod(peaks, response.shape[1])[::-1])
        found.append(_rows(level, places, RADIUS, response.flat[peaks]))
    return np.concatenate(found)


def _contrast(level: Level, places: np.ndarray) -> np.ndarray:
    x, y = places.astype(np.intp).T
    return cv2.blur(level.polar[0], (7, 7))[y, x]


def _rows(
    level: Level, places: np.ndarray, radii: np.ndarray | float, strengths: np.ndarray
) -> np.ndarray:
    rows = np.empty((len(places), 4), np.float32)
    rows[:, :2], rows[:, 2], rows[:, 3] = level.to_frame(places), radii * level.zoom[0], strengths
    return rows
