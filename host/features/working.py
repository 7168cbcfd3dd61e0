"""Frames at the size at which a host method works on them, and a plane's motion between two."""

import cv2
import numpy as np

from eded.golden.config import MAX_SIDE, MIN_SIDE

_FEWEST = 8  # matches that must agree
_ROUNDS = 200


def working_size(frame: np.ndarray, pixels: int, *, enlarge: bool = False) -> tuple[int, int]:
    """A (width, height) of the same shape and about `pixels` in area, or the frame's if less."""
    height, width = frame.shape[:2]
    zoom = (pixels / (width * height)) ** 0.5
    zoom = zoom if enlarge else min(1.0, zoom)
    return max(MIN_SIDE, round(width * zoom)), max(MIN_SIDE, round(height * zoom))


def resized(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if frame.shape[1::-1] == size:
        return frame
    shrinks = size[0] < frame.shape[1]
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def halved(frame: np.ndarray) -> np.ndarray:
    return resized(frame, (frame.shape[1] // 2, frame.shape[0] // 2))


def in_cells(frame: np.ndarray, pixels: int, cell: int) -> np.ndarray:
    """Scaled up or down to about `pixels`, with sides that are multiples of `cell`."""
    size = working_size(frame, pixels, enlarge=True)
    width, height = (min(side, MAX_SIDE) // cell * cell for side in size)
    return resized(frame, (width, height))


def fit_homography(before: np.ndarray, after: np.ndarray, tolerance: float) -> np.ndarray | None:
    """The 3×3 matrix that takes most points [n, x y] to their matches.

    None if too few agree to within `tolerance` pixels. The same points give the same answer.
    """
    if len(before) < _FEWEST:
        return None
    matrix, agree = cv2.findHomography(before, after, cv2.RANSAC, tolerance, maxIters=_ROUNDS)
    if matrix is None or np.count_nonzero(agree) < _FEWEST or not np.isfinite(matrix).all():
        return None
    return matrix


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Where a homography takes float32 points [..., x y]."""
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix).reshape(points.shape)
