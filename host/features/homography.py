"""The motion of a plane between two frames."""

import cv2
import numpy as np

_FEWEST = 8  # matches that must agree
_ROUNDS = 200


def fit_homography(
    before: np.ndarray, after: np.ndarray, tolerance: float = 1.0
) -> tuple[np.ndarray, np.ndarray] | None:
    """The 3×3 matrix that takes most points [n, x y] to their matches, and which those are.

    None if too few agree to within `tolerance` pixels. The same points give the same answer.
    """
    if len(before) < _FEWEST:
        return None
    matrix, agree = cv2.findHomography(before, after, cv2.RANSAC, tolerance, maxIters=_ROUNDS)
    if matrix is None or np.count_nonzero(agree) < _FEWEST or not np.isfinite(matrix).all():
        return None
    return matrix, agree.ravel().astype(bool)


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Where a homography takes float32 points [..., x y]."""
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), matrix).reshape(points.shape)
